-- why: A dispute and its reason are known at disputed_at.
{{ feature(entity="customer_id", event_time="issued_at", known_at="disputed_at", tie_break="invoice_id") }}
SELECT customer_id, invoice_id, issued_at, disputed_at,
  LOWER(TRIM(dispute_reason)) AS last_dispute_reason,
  DATEDIFF('day', issued_at, disputed_at) AS days_to_dispute,
  CASE WHEN paid_at < disputed_at THEN 1 ELSE 0 END AS disputed_after_paying
FROM {{ ref("invoices") }}
WHERE disputed_at IS NOT NULL
