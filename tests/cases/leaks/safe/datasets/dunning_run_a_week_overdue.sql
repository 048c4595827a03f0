-- why: The invoice was issued before as_of, and NOT EXISTS looks only for a payment before it.
{{ dataset(key="invoice_id") }}
SELECT i.invoice_id, i.customer_id, i.due_at + interval '7 days' AS as_of, i.amount
  FROM {{ ref("invoices") }} i
 WHERE i.issued_at < i.due_at
   AND NOT EXISTS (SELECT 1 FROM {{ ref("invoices") }} p
                    WHERE p.invoice_id = i.invoice_id AND p.paid_at < i.due_at + interval '7 days')
