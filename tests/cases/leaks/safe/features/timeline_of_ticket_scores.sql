-- why: The score and the time to close are both known with the closing day.
{{ feature(entity="customer_id", event_time="closed_on", known_at="closed_on", ttl="60 days", tie_break="ticket_id") }}
select
    customer_id,
    ticket_id,
    closed_on,
    case when satisfaction >= 4 then 'promoter' when satisfaction = 3 then 'passive' else 'detractor' end as last_verdict,
    closed_on - opened_on as last_days_to_close
from {{ ref("tickets") }}
where closed_on is not null
