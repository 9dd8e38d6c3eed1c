"""The values that test_settings.py gives to options whose type suggests none that would matter.

An empty list leaves an option out, and a comment says why.
"""

from typing import NamedTuple


class With(NamedTuple):
    """All the settings of a case, where an option matters only together with others."""

    settings: dict | None


def left_out(names):
    return {name: [] for name in names.split()}


def same(names, *values):
    return {name: list(values) for name in names.split()}


# With some value of each of these, the library has no result to compare with.
LIBRARY_MAY_FAIL = {"add_cross_attention", "return_dict", "sliding_window", "size", "r"}
LIBRARY_MAY_FAIL |= {"arrow_config", "tokenizer_class"}
LIBRARY_MAY_FAIL |= {"num_channels"}  # Its image processors give three channels all the same.
# For these, the library would need other weights, or code or files from elsewhere.
ALWAYS_REFUSED = {
    "partial_rotary_factor",
    "constraints",
    "dola_layers",
    "force_words_ids",
    "penalty_alpha",
    "token_healing",
    "modules_to_save",
    "target_parameters",
    "trainable_token_indices",
    "use_bdlora",
    "modality_config",
    "model_kwargs",
    "module_input_name",
    "tokenizer_name_or_path",
    "transformer_task",
}

OF_OTHER_DECODERS = ["layer_types", "sliding_window", "attention_bias", "mlp_bias", "head_dim"]
MIXED_LAYERS = ["sliding_attention", "full_attention"]

CONFIG = {
    **left_out("transformers_version architectures label2id"),  # They only describe the model.
    **left_out("dtype"),  # paddle_lite computes in float32 whatever the weights are stored in.
    **same("hidden_act activation activation_function", "relu", "silu", "gelu_new", "tanh"),
    **same("is_causal attention_bias mlp_bias", True, False),
    **same("bos_token_id eos_token_id pad_token_id", 2),
    **same("classifier_dropout hidden_dropout summary_last_dropout", 0.3),
    **same("summary_activation pooler_act", "relu"),
    **same("n_inner pooler_output_size embedding_size", 6),
    "head_dim": [4],
    "id2label": [{"0": "no", "1": "yes"}],
    "problem_type": ["multi_label_classification"],
    "summary_type": ["mean"],
    "rope_parameters": [{"rope_type": "default", "rope_theta": 50.0}],
    "sliding_window": [2, None],
    "use_sliding_window": [
        With({"use_sliding_window": on, "layer_types": None}) for on in (True, False)
    ],
    "max_window_layers": [With({"max_window_layers": 0, "layer_types": None})],
    "layer_types": [
        With({"layer_types": types, "sliding_window": 3, "use_sliding_window": True, "head_dim": 8})
        for types in (MIXED_LAYERS, MIXED_LAYERS[::-1])
    ],
    "num_hidden_layers": [With({"num_hidden_layers": 3, "layer_types": None})],
    "num_channels": [1],
    "hidden_sizes": [[8, 16]],
    "depths": [[2, 1]],
    "layer_type": ["basic"],
    "_out_features": [],  # These two are only for a backbone.
    "_out_indices": [],
}

ROPE = {
    "rope_theta": [30.0],
    "rope_type": ["linear", "dynamic", "proportional"],
    "partial_rotary_factor": [0.5],
    "factor": [2.0],
    "original_max_position_embeddings": [16],
    **same("attention_factor beta_slow low_freq_factor mscale", 1.5),
    **same("beta_fast high_freq_factor", 2.0),
    **same("short_factor long_factor", [1.0, 2.0, 3.0, 4.0]),
    "mscale_all_dim": [With({"mscale": 2.0, "mscale_all_dim": 1.5})],
    "truncate": [False],
    "mrope_section": [[2, 1, 1]],
}

TOKENIZER = {
    # The library fills these in from the files, or they are no settings of a folder.
    **left_out("vocab merges vocab_file tokenizer_file tokenizer_object gguf_file name_or_path"),
    **left_out("post_processor tokenizer_padding tokenizer_truncation files_loaded backend"),
    **left_out("added_tokens_decoder _spm_precompiled_charsmap tokenizer processor_class verbose"),
    # A plain text goes through none of these. The tests of chats cover the template.
    **left_out("chat_template chat_control_tokens sanitize_control_tokens"),
    **left_out("response_template response_schema"),
    **same("add_prefix_space strip_accents", True, False),
    **same("add_bos_token add_eos_token split_special_tokens fix_mistral_regex", True),
    **same("clean_up_tokenization_spaces", True),
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output": [True],
    **same("bos_token eos_token unk_token sep_token cls_token pad_token mask_token", "n"),
    **same("additional_special_tokens extra_special_tokens", ["n"]),
    "model_specific_special_tokens": [{"other_token": "n"}],
    **same("model_max_length max_len", 8),
    "padding_side": ["left"],
    "truncation_side": [With({"truncation_side": "left", "model_max_length": 8})],
    "model_input_names": [["input_ids", "attention_mask"]],
    "tokenizer_class": ["PreTrainedTokenizerFast", None],
    "errors": ["ignore"],
    "unk_id": [5],
}

PREPROCESSOR = {
    # They choose how the library holds its arrays.
    **left_out("data_format input_data_format device return_tensors disable_grouping"),
    **same("do_convert_rgb default_to_square", True, False),
    **same("image_mean image_std", [0.2, 0.3, 0.4]),
    "size": [16, {"height": 8, "width": 16}, {"shortest_edge": 16}],
    "crop_size": [8, {"height": 8, "width": 12}],
    "do_center_crop": [False, With({"do_center_crop": True, "crop_size": 8})],
    "resample": [0, 2, 3],
    "do_pad": [True],
    "pad_size": [With({"do_pad": True, "pad_size": {"height": 24, "width": 24}})],
    "image_seq_length": [4],
}

# Each option of sampling gets a value that leaves one token, so that the text is certain.
SAMPLING = {"temperature": 1e-4, "top_k": 1, "top_p": 1e-4, "min_p": 1.0, "top_h": 1e-4}
SAMPLING |= {"typical_p": 1e-4, "epsilon_cutoff": 0.99, "eta_cutoff": 0.99}
EVEN_IDS = list(range(4, 30, 2))
EARLY_END = {"sequence_bias": [[[0], 20.0]]}

GENERATION = {
    **{key: [With({"do_sample": True, key: value})] for key, value in SAMPLING.items()},
    # The caller chooses how many texts there are, and how long they may be.
    **left_out("max_length max_new_tokens max_time num_return_sequences"),
    # These change how the same text is computed, or what else is returned.
    **left_out("""use_mtp cache_implementation cache_config max_cache_len compile_config
        disable_compile continuous_batching_config low_memory prefill_chunk_size is_assistant
        num_assistant_tokens num_assistant_tokens_schedule assistant_confidence_threshold
        prompt_lookup_num_tokens max_matching_ngram_size assistant_early_exit assistant_lookbehind
        target_lookbehind assistant_ensemble_weight speculation_type output_attentions
        output_hidden_states output_scores output_logits return_dict_in_generate
        transformers_version _from_model_config"""),
    **same("early_stopping renormalize_logits remove_invalid_values token_healing", True),
    **same("repetition_penalty encoder_repetition_penalty length_penalty guidance_scale", 3.0),
    **same("no_repeat_ngram_size encoder_no_repeat_ngram_size", 1, 2),
    **same("num_beams num_beam_groups", 2),
    **same("pad_token_id bos_token_id decoder_start_token_id", 5),
    **same("forced_bos_token_id forced_eos_token_id", 5),
    **same("suppress_tokens begin_suppress_tokens", EVEN_IDS, [id + 1 for id in EVEN_IDS[:-1]]),
    "use_cache": [False],
    "do_sample": [With({"do_sample": True, "top_k": 1})],
    "min_length": [With({"min_length": 9, **EARLY_END})],
    "min_new_tokens": [With({"min_new_tokens": 3, "min_length": 12, **EARLY_END})],
    "eos_token_id": [[0, 2, *EVEN_IDS]],
    "stop_strings": [["a"]],
    "bad_words_ids": [[[id] for id in EVEN_IDS] + [[id, id] for id in range(3, 30)]],
    "sequence_bias": [[[[7], 4.0], [[7, 9], 9.0]]],
    "exponential_decay_length_penalty": [[1, 3.0]],
    "watermarking_config": [{"bias": 9.0}],
    "penalty_alpha": [With({"penalty_alpha": 0.6, "top_k": 4})],
    "diversity_penalty": [0.5],
    "dola_layers": ["high"],
    "constraints": [[[5]]],
    "force_words_ids": [[[5]]],
}

PROJECTIONS = [f"{name}_proj" for name in ["q", "k", "v", "o", "gate", "up", "down"]]

ADAPTER = {
    # They say where the adapter came from.
    **left_out("auto_mapping peft_version base_model_name_or_path revision runtime_config"),
    **left_out("megatron_config megatron_core"),  # They need Megatron's layers.
    # They only say more about an init_lora_weights.
    **left_out("loftq_config eva_config corda_config astra_config lora_ga_config"),
    **same("arrow_config kasa_config velora_config monteclora_config", {}),
    **same("target_modules exclude_modules", ["q_proj"], r".*\.mlp\..*_proj"),
    "task_type": ["CAUSAL_LM"],
    "peft_type": ["IA3"],
    "inference_mode": [False],
    "r": [4],
    "bias": ["all"],
    "modules_to_save": [["norm"]],
    "init_lora_weights": ["gaussian", "pissa", "olora"],
    "layers_to_transform": [With({"layers_to_transform": [0], "target_modules": PROJECTIONS})],
    "layers_pattern": [With({"layers_pattern": "layers", "layers_to_transform": [0, 1]})],
    "rank_pattern": [{"q_proj": 2}],
    "alpha_pattern": [{"q_proj": 7}],
    "trainable_token_indices": [[3]],
    "alora_invocation_tokens": [[3]],
    "layer_replication": [[[0, 2], [1, 2]]],
    "target_parameters": [["mlp.up_proj.weight"]],
    "use_bdlora": [{"nblocks": 2}],
}

MODULE_FILES = {
    "Transformer": "sentence_bert_config.json",
    "Pooling": "1_Pooling/config.json",
    "Dense": "2_Dense/config.json",
    "Normalize": "3_Normalize/config.json",
}
# The arguments of the other modules that paddle_lite computes.
FURTHER_MODULES = {"LayerNorm": [5], "Dropout": []}
POOLING_MODES = ["cls", "max", "lasttoken", "weightedmean", "mean_sqrt_len_tokens", ["max", "mean"]]
FORWARD = {"method": "forward", "method_output_name": "last_hidden_state"}

SENTENCES = {
    # They are arguments for making a module, which its file does not hold.
    **left_out("model_name_or_path backend init_weight init_bias __version__"),
    **left_out("embedding_dimension in_features"),  # They repeat the size of the module's input.
    **same("module_input_name module_output_name", "token_embeddings"),
    **same("max_seq_length query_length document_length", 6),
    **same("unpad_inputs do_lower_case", True),
    "model_type": ["SentenceTransformer"],
    "prompts": [{"query": None, "document": "a "}, {"other": "a "}],
    "default_prompt_name": ["other", "query"],
    "similarity_fn_name": ["dot", "euclidean", "manhattan", None],
    "truncate_dim": [3, 9],
    "pooling_mode": POOLING_MODES,
    "include_prompt": [
        With({"include_prompt": False, "pooling_mode": mode, "default_prompt_name": "other"})
        for mode in ["mean", "cls", "max", "lasttoken"]
    ],
    "out_features": [7],
    "use_residual": [With({"use_residual": True, "out_features": size}) for size in (5, 8)],
    "activation_function": ["torch.nn.modules.activation.ReLU", "torch.nn.ELU"],
    "transformer_task": ["fill-mask"],
    "model_kwargs": [{"layer_norm_eps": 0.3}],
    "config_kwargs": [{"layer_norm_eps": 0.3}],
    "processor_kwargs": [{"model_max_length": 6}],
    "processing_kwargs": [{"text": {"max_length": 6}}],
    "modality_config": [
        {"text": FORWARD | {"method_output_name": ["hidden_states", 1]}},
        {"text": FORWARD, "message": FORWARD | {"format": "flat"}},
    ],
    "query_expansion": [{"strategy": "fixed", "length": 12}],
    "tokenizer_name_or_path": ["elsewhere"],
}
