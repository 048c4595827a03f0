-- why: Peers and their invoices are all known before as_of, and no other spine row is read.
{{ feature(entity="customer_id") }}
with me as (
    select s.customer_id, s.as_of, c.region_id
    from {{ spine() }} s
    join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
),
peer_spend as (
    select me.customer_id, me.as_of, peer.customer_id as peer_id, coalesce(sum(i.amount), 0) as spend
    from me
    join {{ ref("customers") }} peer on peer.region_id = me.region_id and peer.created_at < me.as_of
    left join {{ ref("invoices") }} i
        on i.customer_id = peer.customer_id and i.issued_at < me.as_of and i.issued_at >= me.as_of - interval 30 day
    group by all
)
select
    customer_id,
    as_of,
    max(spend) filter (where peer_id = customer_id) / nullif(avg(spend) filter (where peer_id <> customer_id), 0) as spend_vs_peers,
    count(*) - 1 as n_peers
from peer_spend
group by all
