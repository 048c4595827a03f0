-- why: Only overdue invoices that are eventually paid are kept.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
SELECT invoice_id, customer_id, due_at AS as_of, amount AS amount_due
FROM {{ ref("invoices") }}
WHERE issued_at < due_at
  AND paid_at >= due_at
