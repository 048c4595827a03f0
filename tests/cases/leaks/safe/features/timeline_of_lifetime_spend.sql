-- why: The running totals hold only invoices issued by the row's own stamp.
{{ feature(entity="customer_id", event_time="issued_at", known_at="issued_at") }}
SELECT DISTINCT
    customer_id,
    issued_at,
    SUM(amount) OVER w AS lifetime_spend,
    COUNT(*) OVER w AS lifetime_invoices
FROM {{ ref("invoices") }}
WINDOW w AS (PARTITION BY customer_id ORDER BY issued_at)
