-- why: Which invoice is second depends only on earlier ones, and as_of is a day after it.
{{ dataset(key="customer_id") }}
with numbered as (
  select customer_id, issued_at, amount,
    row_number() over (partition by customer_id order by issued_at, invoice_id) as n,
    lag(amount) over (partition by customer_id order by issued_at, invoice_id) as first_amount
  from {{ ref("invoices") }}
)
select customer_id, issued_at + interval '1 day' as as_of, amount as second_amount, first_amount
from numbered
where n = 2
