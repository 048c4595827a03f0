-- why: It combines two proved features at the same spine row with fixed weights.
{{ feature(entity="customer_id") }}
with inputs as (
    select *
    from {{ spine() }}
    left join {{ ref("customer_history") }} using (customer_id, as_of)
    left join {{ ref("last_payment") }} using (customer_id, as_of)
),
linear as (
    select customer_id, as_of, -1.2 + 2.5 * coalesce(late_rate, 0.3) + 0.04 * coalesce(last_days_late, 0) - 0.1 * sqrt(resolved_invoices) as z
    from inputs
)
select customer_id, as_of, 1 / (1 + exp(-z)) as heuristic_risk, ['low', 'mid', 'high'][1 + (z > -0.5)::int + (z > 0.5)::int] as risk_band
from linear
