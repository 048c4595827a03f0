-- why: A deadline that passed on an earlier day is compared with the closing day.
{{ feature(entity="customer_id") }}
WITH deadlines AS (
    SELECT *, opened_on + CASE priority WHEN 1 THEN 1 WHEN 2 THEN 3 ELSE 7 END AS deadline FROM {{ ref("tickets") }}
)
SELECT sp.customer_id
     , sp.as_of
     , COUNT(d.ticket_id) AS breaches
  FROM {{ spine() }} sp
  LEFT JOIN deadlines d
    ON d.customer_id = sp.customer_id
   AND d.opened_on < CAST(sp.as_of AS DATE)
   AND d.deadline < CAST(sp.as_of AS DATE)
   AND (d.closed_on IS NULL OR d.closed_on > d.deadline)
 GROUP BY 1, 2
