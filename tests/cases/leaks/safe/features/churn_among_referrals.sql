-- why: Referred customers and their churn are each bounded.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(k.customer_id) as referrals,
  count(*) filter (k.churned_at < s.as_of) as referrals_lost,
  list_sort(list_distinct(list(k.churn_reason) filter (k.churned_at < s.as_of))) as loss_reasons
from {{ spine() }} s left join {{ ref("customers") }} k on k.referred_by = s.customer_id and k.created_at < s.as_of
group by all
