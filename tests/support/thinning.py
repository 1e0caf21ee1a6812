"""The costliest tests, of which CI runs only some, to stay within its time. `pytest -m exhaustive` runs the others."""

from collections import Counter

import pytest

EVERY_NTH = {
    "test_a_call_that_goes_wrong_is_never_met_and_is_cleaned_up": 6,
    "test_a_fault_fails_the_cases_that_are_for_it_and_no_other": 6,
    "test_a_faulty_store_gets_the_verdict_and_layer_written_down_for_it": 6,
    "test_a_correct_store_is_met_however_awkward": 4,
    "test_a_listing_that_cannot_be_read_proves_no_absence": 4,
    "test_a_reported_fault_breaks_its_guarantee": 4,
    "test_a_signal_stops_the_candidate_in_good_order_and_no_other_is_started": 4,
    "test_background_work_is_held_and_waited_for": 4,
    "test_the_candidates_own_answer_is_graded_against_what_it_retrieved": 4,
    "test_a_buyers_own_fixture_needs_no_code": 3,
    "test_a_guards_breach_is_shown_from_the_ledger_and_the_store_is_not_blamed": 3,
    "test_a_harmless_quirk_passes_and_is_reported": 3,
    "test_a_password_that_is_one_of_the_kits_own_words_changes_no_verdict": 3,
    "test_a_store_that_misbehaves_alone_is_shown_with_its_raw_reply": 3,
    "test_a_store_that_spoils_a_claim_is_named_as_the_cause": 3,
    "test_an_interrupted_run_keeps_its_evidence_and_removes_its_scope": 3,
    "test_each_mode_meets_its_own_policy_alone_directly_and_served": 3,
    "test_no_signal_leaves_the_server_or_the_run_behind": 3,
    "test_postgresql_rejects_stale_updates_above_read_committed": 3,
    "test_with_any_event_missing_a_run_is_unverified_even_when_renumbered": 3,
    "test_a_date_shifts_no_limit_that_is_in_local_time": 2,
    "test_a_pages_examples_give_what_it_shows": 2,
    "test_a_parallel_run_seals_one_bundle_with_the_verdicts_of_a_serial_one": 2,
    "test_a_run_stops_before_its_first_write_where_a_new_scope_holds_records": 2,
    "test_a_server_of_the_buyers_is_tested_through_the_gateways_port": 2,
    "test_a_store_gets_what_it_deserves_for_facts_or_a_crowd": 2,
    "test_a_workflow_mends_langgraph_and_gets_the_credit": 2,
    "test_all_lists_the_suite_as_not_tested_and_naming_it_is_refused": 2,
    "test_ctrl_c_during_an_adapters_own_restart_leaves_a_bundle_that_verifies": 2,
    "test_interrupted_workers_stop_clean_up_and_hand_in_their_evidence": 2,
    "test_missing_evidence_neither_passes_nor_blames": 2,
    "test_the_policys_own_rule_picks_the_winner": 2,
    "test_the_projects_paths_selection_and_coverage_are_left_to_its_own_tests": 2,
    "test_a_case_whose_every_round_is_throttled_is_given_up_as_unverified": 0,
    "test_a_correct_store_is_not_blamed": 0,
    "test_a_crowd_tells_two_releases_of_mem0_on_faiss_apart": 0,
    "test_a_finding_that_never_repeats_still_stands": 0,
    "test_a_generated_program_and_the_buyers_own_policy_go_along_and_the_adapter_when_asked": 0,
    "test_a_lock_inside_the_guards_process_does_not_pass_for_a_row_lock": 0,
    "test_a_missing_operation_is_named_and_never_a_breach": 0,
    "test_a_plans_layer_and_answerer_run_in_parallel_and_are_credited_by_name_and_digest": 0,
    "test_a_product_whose_prompt_keeps_facts_apart_undoes_neither_a_correction_nor_a_deletion": 0,
    "test_a_profile_is_taken_from_the_bundle_and_a_credential_is_asked_for": 0,
    "test_a_real_models_answers_are_quoted_with_their_grades": 0,
    "test_a_reproducer_holds_the_call_again": 0,
    "test_a_reproducer_of_langgraph_works_in_an_empty_folder": 0,
    "test_a_run_has_no_error_and_blames_the_service_only_for_what_it_documents": 0,
    "test_a_server_whose_store_is_corrupt_is_quoted": 0,
    "test_a_shortlisted_run_with_files_of_its_own_is_repeated_from_another_folder": 0,
    "test_a_starter_named_after_its_product_imports_the_product": 0,
    "test_a_store_that_only_adds_is_tested_for_what_it_has": 0,
    "test_a_store_that_rewords_everything_is_judged_on_values": 0,
    "test_a_waived_finding_is_not_run_again_to_shrink_it": 0,
    "test_after_a_failure_of_the_buyers_own_adapter_and_after_its_reproducer": 0,
    "test_after_a_few_cases_of_the_model_suite": 0,
    "test_checking_and_cleaning_take_the_adapters_time_limit_unless_one_is_given": 0,
    "test_controls_that_never_go_wrong_leave_the_case_unverified": 0,
    "test_each_mode_of_the_reference_store_meets_its_own_policy_and_no_other": 0,
    "test_every_round_is_shown_and_the_commands_work_as_they_are_printed": 0,
    "test_its_unguarded_variant_is_not_met_over_streamable_http": 0,
    "test_langmem_merges_from_an_old_snapshot_and_so_undoes_a_correction_and_a_deletion": 0,
    "test_mem0_2_only_adds_so_it_undoes_nothing_and_stores_a_fact_twice": 0,
    "test_one_plan_compares_two_releases_of_mem0": 0,
    "test_one_profile_tells_when_mcp_memory_service_began_to_refuse_stale_updates": 0,
    "test_programs_are_spread_over_the_workers_and_a_failing_one_is_shrunk_once": 0,
    "test_recall_by_chinese_words_tells_two_releases_of_langgraph_checkpoint_apart": 0,
    "test_the_ci_job_is_green_until_the_store_gets_worse_and_always_leaves_a_summary": 0,
    "test_the_programs_depend_on_the_seed_alone_which_is_fixed_unless_given": 0,
    "test_the_reference_meets_the_suite_and_restart_is_listed_as_not_tested": 0,
}
"""By a slow test's name: CI runs every so many of its cases or, with 0, none."""


def mark_exhaustive(items):
    seen = Counter()
    for item in items:
        name = getattr(item, "originalname", "")
        if name in EVERY_NTH and item.get_closest_marker("slow"):
            if not EVERY_NTH[name] or seen[name] % EVERY_NTH[name]:
                item.add_marker(pytest.mark.exhaustive)
            seen[name] += 1
