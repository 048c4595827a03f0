-- why: Lines and their invoices are both bounded by maturity.
{{ label(entity="customer_id", horizon="7 days") }}
with tx as (
  select i.customer_id, i.issued_at, l.added_at, l.product_id
  from {{ ref("invoices") }} i left join {{ ref("invoice_lines") }} l using(invoice_id)
)
select s.customer_id, s.as_of,
  coalesce(array_to_string(list_sort(list_distinct(list(lpad(tx.product_id::varchar,4,'0')))),' '),'') next_basket
from {{ spine() }} s
left join tx on tx.customer_id=s.customer_id and tx.issued_at>=s.as_of
  and tx.issued_at<=s.as_of+interval 7 day and tx.added_at<=s.as_of+interval 7 day
group by 1,2
