-- why: The invoice and each line are bounded by their own clocks.
{{ feature(entity="invoice_id") }}
select s.invoice_id, s.as_of,
  count_if(l.added_at > i.issued_at) late_lines,
  sum(l.quantity * p.list_price) - max(i.amount) list_gap,
  max(i.amount) % 10 = 0 as round_amount
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.invoice_id = s.invoice_id and i.issued_at < s.as_of
left join {{ ref("invoice_lines") }} l on l.invoice_id = i.invoice_id and l.added_at < s.as_of
left join {{ ref("products") }} p on p.product_id = l.product_id
group by 1, 2
