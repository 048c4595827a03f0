-- why: Earlier requests are counted, never the current one.
{{ feature(entity="customer_id") }}
SELECT s.customer_id, s.as_of,
{% for d in [7, 30, 90] %}
  COUNT(CASE WHEN r.as_of > s.as_of - INTERVAL {{ d }} DAY THEN 1 END) AS enquiries_{{ d }}d,
{% endfor %}
  COUNT(DISTINCT r.channel) AS enquiry_channels,
  EXTRACT(EPOCH FROM s.as_of - MAX(r.as_of)) / 3600 AS hours_since_enquiry
FROM {{ spine() }} s
LEFT JOIN {{ ref("requests") }} r ON r.customer_id = s.customer_id AND r.as_of < s.as_of
GROUP BY s.customer_id, s.as_of
