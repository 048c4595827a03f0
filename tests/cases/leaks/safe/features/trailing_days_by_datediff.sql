-- why: A day difference of at least one puts the invoice before the day of as_of.
{{ feature(entity="customer_id") }}
WITH BASE AS (
    SELECT S.CUSTOMER_ID, S.AS_OF, I.AMOUNT, DATEDIFF('day', I.ISSUED_AT, S.AS_OF) AS DAYS_AGO
    FROM {{ spine() }} S
    LEFT JOIN {{ ref("invoices") }} I
        ON S.CUSTOMER_ID = I.CUSTOMER_ID AND DATEDIFF('day', I.ISSUED_AT, S.AS_OF) BETWEEN 1 AND 90
)
SELECT
    CUSTOMER_ID AS customer_id,
    AS_OF AS as_of,
    IFNULL(SUM(IF(DAYS_AGO <= 7, AMOUNT, 0)), 0) AS billed_l7,
    IFNULL(SUM(IF(DAYS_AGO <= 28, AMOUNT, 0)), 0) AS billed_l28,
    ROUND(billed_l7 * 4 / NULLIF(billed_l28, 0), 3) AS billed_pace,
    CASE WHEN billed_pace > 1.2 THEN 'UP' WHEN billed_pace < 0.8 THEN 'DOWN' ELSE 'FLAT' END AS billed_direction
FROM BASE
GROUP BY 1, 2
