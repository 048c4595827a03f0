-- why: as_of is the day after closing, when the closing and its score are known.
{{ dataset(key="ticket_id") }}
select ticket_id, customer_id, closed_on + 1 as as_of, satisfaction, closed_on - opened_on as days_to_close
from {{ ref("tickets") }}
where closed_on is not null and satisfaction <= 3
order by ticket_id
