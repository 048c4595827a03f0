-- why: A week's payments are published when the week ends, and compared only with earlier weeks.
{{ feature(entity="customer_id", event_time="week_start", known_at="week_end", ttl="35 days") }}
SELECT
    customer_id,
    DATE_TRUNC('week', paid_at) AS week_start,
    week_start + INTERVAL '7 days' AS week_end,
    SUM(amount) AS collected_in_week,
    LAG(SUM(amount)) OVER (PARTITION BY customer_id ORDER BY week_start) AS collected_week_before
FROM {{ ref("invoices") }}
WHERE paid_at IS NOT NULL
GROUP BY customer_id, week_start
