package bind

import (
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

type functionClass int

const (
	// scalar functions give one result per argument list within a transaction.
	scalar functionClass = iota
	volatile
	setReturning
	aggregate
	// orderSensitive aggregates give another result when rows come in another order.
	orderSensitive
	windowOnly
)

// functions classes PostgreSQL's built-in functions. A name that is not here
// may be anything, so a query that calls it is opaque.
var functions = classes(map[functionClass]string{
	scalar: `abs cbrt ceil ceiling degrees div exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power
		radians round scale sign sqrt trim_scale trunc width_bucket acos asin atan atan2 cos cot sin tan sinh cosh tanh
		ascii bit_length btrim char_length character_length chr concat concat_ws decode encode format initcap left length
		like_escape lower lpad ltrim md5 normalize octet_length overlay position quote_ident quote_literal regexp_count
		regexp_instr regexp_like regexp_match regexp_replace regexp_split_to_array regexp_substr repeat replace reverse
		right rpad rtrim sha256 similar_to_escape split_part starts_with string_to_array strpos substr substring to_hex
		translate upper to_char to_date to_number to_timestamp
		age date date_bin date_part date_trunc extract isfinite justify_days justify_hours justify_interval make_date
		make_interval make_time make_timestamp make_timestamptz now overlaps timezone transaction_timestamp
		array_append array_cat array_length array_lower array_position array_prepend array_remove array_replace
		array_to_string array_upper cardinality num_nonnulls num_nulls
		json_array_length json_build_array json_build_object json_extract_path json_extract_path_text json_typeof to_json
		jsonb_array_length jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text
		jsonb_path_exists jsonb_set jsonb_strip_nulls jsonb_typeof to_jsonb
		daterange int4range int8range numrange tsrange tstzrange isempty host masklen network
		plainto_tsquery to_tsquery to_tsvector ts_rank websearch_to_tsquery
		current_setting current_database current_schema current_schemas version pg_backend_pid pg_has_role
		has_column_privilege has_schema_privilege has_table_privilege inet_client_addr inet_server_addr pg_size_pretty
		pg_postmaster_start_time to_regclass format_type quote_nullable convert_from convert_to sha224 sha384 sha512
		array_dims array_fill array_ndims array_positions array_to_json trim_array row_to_json jsonb_insert jsonb_pretty
		jsonb_path_match jsonb_path_query_array jsonb_path_query_first json_strip_nulls phraseto_tsquery ts_rank_cd
		setweight range_merge lower_inc lower_inf upper_inc upper_inf family broadcast set_masklen text int4 int8 float8
		abbrev hostmask netmask inet_merge inet_same_family acosd asind atand atan2d cosd cotd sind tand acosh asinh atanh
		erf erfc gamma lgamma array_reverse array_sort bit_count get_bit get_byte set_bit set_byte crc32 crc32c casefold
		convert is_normalized parse_ident to_ascii unistr date_add date_subtract enum_first enum_last enum_range
		json_object jsonb_object jsonb_set_lax json_to_tsvector jsonb_to_tsvector array_to_tsvector strip ts_headline
		uuid_extract_timestamp uuid_extract_version row_security_active getdatabaseencoding pg_typeof`,
	setReturning: `generate_series generate_subscripts unnest regexp_matches regexp_split_to_table string_to_table
		json_array_elements json_array_elements_text json_each json_each_text json_object_keys json_to_recordset
		jsonb_array_elements jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys jsonb_to_recordset
		jsonb_path_query`,
	volatile: `random random_normal setseed clock_timestamp timeofday statement_timestamp gen_random_uuid uuidv4 uuidv7
		uuid_generate_v4 nextval currval lastval setval pg_sleep set_config`,
	aggregate: `count sum avg min max bool_and bool_or every bit_and bit_or bit_xor stddev stddev_pop stddev_samp
		variance var_pop var_samp corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2
		regr_slope regr_sxx regr_sxy regr_syy mode percentile_cont percentile_disc`,
	orderSensitive: `array_agg string_agg json_agg jsonb_agg json_object_agg jsonb_object_agg xmlagg`,
	windowOnly:     `row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value`,
})

func classes(words map[functionClass]string) map[string]functionClass {
	byName := map[string]functionClass{}
	for class, list := range words {
		for _, name := range strings.Fields(list) {
			byName[name] = class
		}
	}
	return byName
}

// fixedTypes has the results whose type does not depend on the arguments.
var fixedTypes = map[string]string{
	"now": "timestamptz", "transaction_timestamp": "timestamptz", "to_timestamp": "timestamptz", "date": "date",
	"make_date": "date", "to_date": "date", "current_setting": "text", "extract": "numeric", "date_part": "float8",
}

// resultType is the type of a built-in scalar function's result, or "".
func resultType(name string, args []*rel.Expr) string {
	switch {
	case len(args) == 0:
	case name == "date_trunc" && len(args) == 2 && args[1].Type == "date":
		return "timestamptz"
	case name == "abs" && rel.IsNumber(args[0].Type):
		return args[0].Type
	case name == "round" || name == "trunc" || name == "floor" || name == "ceil" || name == "ceiling":
		if args[0].Type == "numeric" || len(args) == 2 {
			return "numeric"
		} else if rel.IsNumber(args[0].Type) {
			return "float8"
		}
	case (name == "date_trunc" || name == "date_bin") && len(args) > 1 && rel.IsTime(args[1].Type) && args[1].Type != "date":
		return args[1].Type
	}
	return fixedTypes[name]
}
