-- why: Each ticket looks back at the one before it, and is read from the next day.
{{ feature(entity="customer_id") }}
WITH sequenced AS (
    SELECT t.customer_id
         , t.ticket_id
         , t.opened_on
         , t.opened_on - LAG(t.opened_on) OVER (PARTITION BY t.customer_id ORDER BY t.opened_on, t.ticket_id) AS gap_days
      FROM {{ ref("tickets") }} t
)
SELECT sp.customer_id
     , sp.as_of
     , SUM(CASE WHEN q.gap_days <= 7 THEN 1 ELSE 0 END) AS repeat_contacts
     , COUNT(q.ticket_id) AS contacts
  FROM {{ spine() }} sp
  LEFT OUTER JOIN sequenced q ON q.customer_id = sp.customer_id AND q.opened_on <= CAST(sp.as_of AS DATE) - 1
 GROUP BY sp.customer_id, sp.as_of
