-- why: Every window looks backward in recording order, and the ASOF join is strict.
{{ feature(entity="customer_id") }}
WITH flagged AS (
    SELECT
        customer_id, recorded_at, risk_grade,
        IF(risk_grade IS DISTINCT FROM LAG(risk_grade) OVER (PARTITION BY customer_id ORDER BY recorded_at), 1, 0) AS changed
    FROM {{ ref("credit_limits") }}
),
runs AS (
    SELECT *, SUM(changed) OVER (PARTITION BY customer_id ORDER BY recorded_at) AS run_id
    FROM flagged
),
measured AS (
    SELECT
        *,
        ROW_NUMBER() OVER (PARTITION BY customer_id, run_id ORDER BY recorded_at) AS versions_in_grade,
        MIN(recorded_at) OVER (PARTITION BY customer_id, run_id ORDER BY recorded_at) AS graded_since
    FROM runs
)
SELECT
    s.customer_id, s.as_of,
    m.run_id - 1 AS grade_changes,
    m.versions_in_grade,
    DATEDIFF('day', m.graded_since, s.as_of) AS days_in_grade
FROM {{ spine() }} s
ASOF LEFT JOIN measured m ON s.customer_id = m.customer_id AND s.as_of > m.recorded_at
