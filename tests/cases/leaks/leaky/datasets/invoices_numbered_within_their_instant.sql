-- why: The running count includes other invoices issued at the same instant, which the allowance does not cover.
{{ dataset(key="invoice_id") }}
select invoice_id, customer_id, issued_at as as_of, row_number() over (order by issued_at, invoice_id) as serial
from {{ ref("invoices") }}
