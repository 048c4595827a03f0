-- why: A candidate pair comes from lines and invoices that were both known before the week began.
{{ dataset(key="pair_id") }}
with cand as (
  select w.as_of, i.customer_id, l.product_id, sum(l.quantity) units
  from {{ calendar("2024-02-05", "2024-04-29", "7 days") }} w
  join {{ ref("invoices") }} i on i.issued_at<w.as_of and i.issued_at>=w.as_of-interval 21 day
  join {{ ref("invoice_lines") }} l on l.invoice_id=i.invoice_id and l.added_at<w.as_of
  group by 1,2,3
)
select customer_id*1000+product_id pair_id, *,
  row_number() over(partition by as_of,customer_id order by units desc,product_id) cand_rank
from cand qualify cand_rank<=3
