-- why: The ticket and the dispute that precedes it are each bounded.
{{ feature(entity="customer_id") }}
SELECT sp.customer_id
     , sp.as_of
     , COUNT(DISTINCT t.ticket_id) AS billing_tickets
  FROM {{ spine() }} sp
  LEFT JOIN {{ ref("invoices") }} i ON i.customer_id = sp.customer_id AND i.disputed_at < sp.as_of
  LEFT JOIN {{ ref("tickets") }} t
    ON t.customer_id = i.customer_id
   AND t.opened_on BETWEEN CAST(i.disputed_at AS DATE) AND CAST(i.disputed_at AS DATE) + 5
   AND t.opened_on < CAST(sp.as_of AS DATE)
 GROUP BY 1, 2
