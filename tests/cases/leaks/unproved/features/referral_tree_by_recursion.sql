-- why: Each step down the referral tree admits only customers created before as_of.
{{ feature(entity="customer_id") }}
WITH RECURSIVE tree (root, as_of, member, depth) AS (
    SELECT customer_id, as_of, customer_id, 0 FROM {{ spine() }}
    UNION ALL
    SELECT t.root, t.as_of, c.customer_id, t.depth + 1
      FROM tree t
      JOIN {{ ref("customers") }} c ON c.referred_by = t.member AND c.created_at < t.as_of
     WHERE t.depth < 4
)
SELECT root AS customer_id, as_of, count(*) - 1 AS downline_size, max(depth) AS downline_depth
  FROM tree
 GROUP BY root, as_of
