-- The last two years of results. The window is measured on sample_date, but report_date decides what can be seen.
{{ feature(entity="patient_id") }}
select
    s.patient_id,
    s.as_of,
    count(r.egfr) as tests_2y,
    avg(r.egfr) as mean_egfr_2y,
    arg_max(r.egfr, r.sample_date) - arg_min(r.egfr, r.sample_date) as egfr_change_2y
from {{ spine() }} as s
left join {{ ref("lab_results") }} as r
    on r.patient_id = s.patient_id
    and r.report_date < s.as_of
    and r.sample_date >= s.as_of - interval 730 day
group by all
