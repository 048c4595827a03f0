-- Time to dialysis, within a year. Death competes: that patient will never start dialysis, and is a control.
-- Loss to follow-up censors: that patient still may, unseen.
{{ label(entity="patient_id", horizon="365 days", event="dialysis", competing=["death"], censoring=["lost"]) }}
select s.patient_id, s.as_of, p.exit_date as ended_at, p.exit_reason as ended_as
from {{ spine() }} as s
join {{ ref("patients") }} as p
    on p.patient_id = s.patient_id
    and p.exit_date <= s.matures_at
