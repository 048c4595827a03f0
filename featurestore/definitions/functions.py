"""DuckDB's functions that a definition may call. Any other is not understood, and so not proved."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A row is passed over when any of these aggregates' arguments is NULL, and with no rows left the result is NULL.
NULL_SKIPPING_AGGREGATES = _words("""
    any_value approx_quantile arg_max arg_min argmax argmin avg bit_and bit_or bit_xor bool_and bool_or corr count_if
    countif covar_pop covar_samp favg fsum geomean geometric_mean group_concat kahan_sum kurtosis kurtosis_pop listagg
    mad max max_by mean median min min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy
    regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy sem skewness stddev stddev_pop stddev_samp string_agg
    sum sumkahan var_pop var_samp variance
""")
COUNTING_AGGREGATES = _words("approx_count_distinct count count_star regr_count")
AGGREGATES = (
    NULL_SKIPPING_AGGREGATES
    | COUNTING_AGGREGATES
    | _words("""
        approx_top_k arbitrary arg_max_null arg_max_nulls_last arg_min_null arg_min_nulls_last array_agg entropy first
        histogram histogram_exact json_group_array json_group_object last list percentile_cont percentile_disc wavg
        weighted_avg
    """)
)
# These return one of the values of their first argument.
PICKING_AGGREGATES = _words("""
    any_value arbitrary arg_max arg_max_null arg_min arg_min_null argmax argmin first last max max_by min min_by
    first_value last_value nth_value lag lead
""")
WINDOW_FUNCTIONS = _words("""
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank rank_dense row_number
""")

# NULL whenever an argument is NULL.
STRICT_FUNCTIONS = _words("""
    abs acos acosh ascii asin asinh atan atan2 atanh cbrt ceil ceiling century char_length character_length cos
    cosh cot date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc day dayname dayofmonth
    dayofweek dayofyear decade degrees divide ends_with epoch epoch_ms epoch_ns epoch_us even exp floor hour isfinite
    isinf isnan isodow isoyear julian last_day lcase left len length ln log log10 log2 lower ltrim make_date make_time
    make_timestamp microsecond millisecond minute mod month monthname multiply pow power quarter radians replace reverse
    right round rtrim second sign sin sinh sqrt starts_with strftime strlen strptime substr substring subtract tan tanh
    time_bucket to_days to_hours to_microseconds to_milliseconds to_minutes to_months to_quarters to_seconds
    timezone to_timestamp to_weeks to_years trim trunc try_strptime ucase upper week weekday weekofyear year yearweek
""")
_LIST_OPERATIONS = _words("""
    aggr aggregate any_value append apply approx_count_distinct avg bit_and bit_or bit_xor bool_and bool_or cat concat
    contains cosine_distance cosine_similarity count cross_product distance distinct dot_product element entropy extract
    filter first grade_up has has_all has_any histogram indexof inner_product intersect kurtosis kurtosis_pop last
    length mad max median min mode negative_dot_product negative_inner_product pack pop_back pop_front position prepend
    product push_back push_front reduce resize reverse reverse_sort select sem skewness slice sort stddev_pop
    stddev_samp string_agg sum to_json to_string transform unique value var_pop var_samp where zip
""")
SCALAR_FUNCTIONS = (
    STRICT_FUNCTIONS
    | {f"{family}_{operation}" for family in ("list", "array") for operation in _LIST_OPERATIONS}
    | _words("""
        add age aggregate apply array bar base64 bin binom bit_count bit_length cardinality chr coalesce concat
        concat_ws contains
        damerau_levenshtein days_in_month decode editdist3 element_at encode equi_width_bins era factorial fdiv filter
        flatten fmod format format_bytes from_base64 from_hex from_json gamma gcd generate_series grade_up greatest
        hamming hash hex if ifnull ilike_escape instr jaccard jaro_similarity jaro_winkler_similarity json json_array
        json_array_length json_contains json_exists json_extract json_extract_path json_extract_path_text
        json_extract_string json_keys json_object json_transform json_type json_valid json_value lcm least left_grapheme
        length_grapheme levenshtein lgamma like_escape lpad make_timestamp_ms make_timestamptz map map_concat
        map_contains map_contains_value map_entries map_extract map_extract_value map_from_entries map_keys map_values
        md5 md5_number md5_number_lower md5_number_upper millennium mismatches nanosecond nextafter nfc_normalize
        normalized_interval nullif octet_length ord parse_dirname parse_filename parse_path pi position prefix printf
        range reduce regexp_escape regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_replace
        regexp_split_to_array repeat right_grapheme round_even roundbankers row rpad sha1 sha256 signbit split
        split_part str_split str_split_regex string_split string_split_regex string_to_array strip_accents strpos
        struct_concat struct_extract struct_insert struct_pack struct_update substring_grapheme suffix
        timezone_hour timezone_minute to_base to_base64 to_centuries to_decades to_hex to_json translate try typeof
        unhex unicode url_decode url_encode xor bit_position from_json_strict get_bit json_merge_patch json_quote
        json_structure make_timestamp_ns map_contains_entry not_ilike_escape not_like_escape row_to_json set_bit
        struct_contains struct_extract_at struct_keys struct_position struct_values switch to_millennia
    """)
)
WALL_CLOCK_FUNCTIONS = _words("""
    ago current_date current_localtime current_localtimestamp get_current_time get_current_timestamp now today
    transaction_timestamp
""")
TABLE_FUNCTIONS = _words("generate_series range")
# These look at the database or the process and not at their arguments, so no waiver lets them in.
FORBIDDEN_FUNCTIONS = _words("""
    current_setting currval get_block_size getenv getvariable json_serialize_plan nextval setseed setval sleep_ms
    write_log
""")
