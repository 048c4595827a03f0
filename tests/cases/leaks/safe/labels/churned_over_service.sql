-- why: The reason is read only for a churn by maturity.
{{ label(entity="customer_id", horizon="45 days") }}
select s.customer_id, s.as_of,
  case when c.churned_at < s.as_of then null
       when c.churned_at <= s.matures_at and c.churn_reason = 'service' then 1
       else 0 end as service_churn
from {{ spine() }} s left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
