-- why: The row that supplies as_of is visible with its facts.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, issued_at as as_of, amount as invoice_amount, due_at as invoice_due_at
from {{ ref("invoices") }}
where amount > 100
