-- A timeline: the newest sample that had been reported by as_of. After `ttl` it is too old to use, and becomes NULL.
{{ feature(entity="patient_id", event_time="sample_date", known_at="report_date", ttl="365 days") }}
select patient_id, sample_date, report_date, egfr as latest_egfr
from {{ ref("lab_results") }}
