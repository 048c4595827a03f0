-- why: The array and the filtered lines are correlated to the row and bounded by as_of.
{{ feature(entity=["customer_id", "invoice_id"]) }}
SELECT
  s.* EXCLUDE (as_of),
  s.as_of,
  ARRAY_TO_STRING(ARRAY(
    SELECT SUBSTR(e.event_type, 1, 1)
    FROM {{ ref("events") }} AS e
    WHERE e.customer_id = s.customer_id AND e.loaded_at < s.as_of
    ORDER BY e.occurred_at DESC, e.event_id
    LIMIT 8
  ), '') AS recent_tokens,
  (
    SELECT SUM(l.quantity)
    FROM {{ ref("invoice_lines") }} AS l
    WHERE l.invoice_id = s.invoice_id
      AND l.added_at < s.as_of
      AND l.product_id IN (SELECT product_id FROM {{ ref("products") }} WHERE category LIKE 'hard%')
  ) AS hardware_units
FROM {{ spine() }} AS s
