-- why: Each branch of the union is bounded and keeps its spine row, which the last step groups by.
{{ feature(entity="customer_id") }}
WITH metrics AS (
  SELECT s.customer_id, s.as_of, 'billed' AS metric, CAST(SUM(i.amount) AS DOUBLE) AS value
  FROM {{ spine() }} AS s
  LEFT JOIN {{ ref("invoices") }} AS i ON i.customer_id = s.customer_id AND DATE_TRUNC('hour', i.issued_at) < DATE_TRUNC('hour', s.as_of)
  GROUP BY 1, 2
  UNION ALL
  SELECT s.customer_id, s.as_of, 'csat', AVG(t.satisfaction)
  FROM {{ spine() }} AS s
  LEFT JOIN {{ ref("tickets") }} AS t ON t.customer_id = s.customer_id AND t.closed_on <= CAST(s.as_of AS DATE) - INTERVAL 1 DAY
  GROUP BY 1, 2
  UNION ALL
  SELECT s.customer_id, s.as_of, 'dwell', QUANTILE_CONT(e.seconds, 0.75)
  FROM {{ spine() }} AS s
  LEFT JOIN {{ ref("events") }} AS e ON e.customer_id = s.customer_id AND EPOCH_MS(e.loaded_at) < EPOCH_MS(s.as_of)
  GROUP BY 1, 2
)
SELECT
  customer_id,
  as_of,
  MAX(IF(metric = 'billed', value, NULL)) AS m_billed,
  MAX(IF(metric = 'csat', value, NULL)) AS m_csat,
  MAX(IF(metric = 'dwell', value, NULL)) AS m_dwell
FROM metrics
GROUP BY 1, 2
