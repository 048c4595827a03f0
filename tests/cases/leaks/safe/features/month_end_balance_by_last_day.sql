-- why: Each month's closing snapshot is read only after the month's last day.
{{ feature(entity="customer_id") }}
WITH month_close AS (
    SELECT customer_id, LAST_DAY(snapshot_at) AS month_end, balance
    FROM {{ ref("balances") }}
    QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id, LAST_DAY(snapshot_at) ORDER BY snapshot_at DESC) = 1
),
with_change AS (
    SELECT *, balance - LAG(balance) OVER (PARTITION BY customer_id ORDER BY month_end) AS mom_change
    FROM month_close
)
SELECT s.customer_id, s.as_of, m.balance AS month_close_balance, m.mom_change
FROM {{ spine() }} s
LEFT JOIN with_change m ON m.customer_id = s.customer_id AND m.month_end < s.as_of::DATE
QUALIFY ROW_NUMBER() OVER (PARTITION BY s.customer_id, s.as_of ORDER BY m.month_end DESC) = 1
