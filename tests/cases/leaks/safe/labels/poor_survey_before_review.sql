-- why: Surveys count from tickets closed on a day before the review.
{{ label(entity="customer_id", matures_at="review_at") }}
SELECT sp.customer_id
     , sp.as_of
     , sp.matures_at
     , COALESCE(MIN(t.satisfaction) <= 2, FALSE) AS poor_survey
  FROM {{ spine() }} sp
  LEFT JOIN {{ ref("tickets") }} t ON t.customer_id = sp.customer_id
   AND t.closed_on >= CAST(sp.as_of AS DATE) AND t.closed_on < CAST(sp.matures_at AS DATE)
 GROUP BY 1, 2, 3
