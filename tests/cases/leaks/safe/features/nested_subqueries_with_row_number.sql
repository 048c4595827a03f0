-- why: The inner query bounds closed tickets by whole days before numbering them for each spine row.
{{ feature(entity="customer_id") }}
select customer_id, as_of, satisfaction as last_score, previous_score, dayname(closed_on) as last_closed_weekday
from (
    select x.*,
    row_number() over (partition by customer_id, as_of order by closed_on desc, ticket_id desc) as rn,
    lag(satisfaction) over (partition by customer_id, as_of order by closed_on, ticket_id) as previous_score
    from (
        select s.as_of, t.*
        from {{ spine() }} s inner join {{ ref("tickets") }} t on s.customer_id = t.customer_id
    ) x
    where date(as_of) - closed_on > 0
) x
where rn = 1
