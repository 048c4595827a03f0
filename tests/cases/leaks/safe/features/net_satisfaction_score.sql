-- why: Scores come from tickets closed on an earlier day.
{{ feature(entity="customer_id") }}
SELECT sp.customer_id
     , sp.as_of
     , 100.0 * (x.promoters - x.detractors) / NULLIF(x.responses, 0) AS net_score
     , COALESCE(x.responses, 0) AS responses
  FROM {{ spine() }} sp
  LEFT JOIN (SELECT a.customer_id, a.as_of
                  , SUM(IF(t.satisfaction >= 4, 1, 0)) AS promoters
                  , SUM(IF(t.satisfaction <= 2, 1, 0)) AS detractors
                  , COUNT(t.satisfaction) AS responses
               FROM {{ spine() }} a
              INNER JOIN {{ ref("tickets") }} t ON t.customer_id = a.customer_id
              WHERE t.closed_on < DATE_TRUNC('day', a.as_of)
              GROUP BY a.customer_id, a.as_of) x
    ON x.customer_id = sp.customer_id AND x.as_of = sp.as_of
