-- Whether the case was resolved within nine days of as_of. The label matures after all nine, even for a case that
-- closes the next day: otherwise the newest rows would hold only the quick cases.
{{ label(entity="case_id", horizon="9 days") }}
select s.case_id, s.as_of, count(g.stage_id) > 0 as resolved_in_9_days
from {{ spine() }} as s
left join {{ ref("case_stages") }} as g
    on g.case_id = s.case_id
    and g.stopped_at > s.as_of
    and g.stopped_at <= s.matures_at
    and g.stopped_as = 'resolved'
group by all
