-- why: An invoice is in if it was issued before its due time and not paid by then.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
SELECT invoice_id, customer_id, due_at AS as_of, amount AS amount_due
FROM {{ ref("invoices") }}
WHERE issued_at < due_at
  AND (paid_at IS NULL OR paid_at >= due_at)
