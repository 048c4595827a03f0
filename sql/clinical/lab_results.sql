-- Tests of kidney function (eGFR; lower is worse). A result describes the day of the sample,
-- but is known only from its report, which can be two months later.
{{ source(key=["patient_id", "sample_date"], event_time="sample_date", known_at="report_date", facts=["egfr"]) }}
select * from {{ seed("lab_results") }}
