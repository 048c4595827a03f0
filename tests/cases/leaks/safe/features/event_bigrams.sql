-- why: Transitions are paired inside one spine row's loaded events.
{{ feature(entity="customer_id") }}
with seq as (
    select
        s.customer_id,
        s.as_of,
        e.event_type || '>' || lead(e.event_type) over (partition by s.customer_id, s.as_of order by e.occurred_at, e.event_id) as bigram
    from {{ spine() }} s
    join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
)
select
    customer_id,
    as_of,
    entropy(bigram) as transition_entropy,
    count_if(bigram = 'view>order') as views_then_orders,
    count_if(split_part(bigram, '>', 1) = split_part(bigram, '>', 2)) as repeats,
    histogram(bigram)['login>view'] as logins_then_views
from seq
where bigram is not null
group by all
