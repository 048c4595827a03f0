-- why: A ticket is kept if it had not closed before the third day.
{{ dataset(key="ticket_id", features=["customer_history"]) }}
SELECT t.ticket_id
     , t.customer_id
     , t.opened_on + 3 AS as_of
     , t.priority
  FROM {{ ref("tickets") }} t
 WHERE t.closed_on IS NULL OR t.closed_on - t.opened_on >= 3
