-- why: The baseline ends at as_of and the outcome period at matures_at.
{{ label(entity="customer_id", horizon="21 days") }}
WITH base AS (SELECT * FROM {{ spine() }}),
earlier AS (
    SELECT b.customer_id, b.as_of, SUM(i.amount) AS spend
    FROM base b
    JOIN {{ ref("invoices") }} i ON i.customer_id = b.customer_id AND i.issued_at >= b.as_of - INTERVAL 21 DAY AND i.issued_at < b.as_of
    GROUP BY 1, 2
),
later AS (
    SELECT b.customer_id, b.as_of, SUM(i.amount) AS spend
    FROM base b
    JOIN {{ ref("invoices") }} i ON i.customer_id = b.customer_id AND i.issued_at BETWEEN b.as_of AND b.matures_at
    GROUP BY 1, 2
)
SELECT b.customer_id, b.as_of, COALESCE(later.spend, 0) < 0.5 * earlier.spend AS spend_halved
FROM base b
LEFT JOIN earlier USING (customer_id, as_of)
LEFT JOIN later USING (customer_id, as_of)
