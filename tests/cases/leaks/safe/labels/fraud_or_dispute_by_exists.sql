-- why: Every clock in both subqueries is bounded by maturity.
{{ label(entity="customer_id", horizon="14 days") }}
select
    s.*,
    case
        when exists (
            select 1 from {{ ref("events") }} e
            where e.customer_id = s.customer_id and e.is_fraud and e.occurred_at >= s.as_of
              and not (e.loaded_at > s.matures_at or e.reviewed_at > s.matures_at)
        ) then 'fraud'
        when s.customer_id in (
            select customer_id from {{ ref("invoices") }} where disputed_at between s.as_of and s.matures_at
        ) then 'dispute'
        else 'clean'
    end as risk_outcome
from {{ spine() }} s
