# Every name that the docs of release 0.1.0 show. Names may be added to gingham, but none of these
# may be renamed or removed.
#
# `name(a, b, *, c)` requires the parameters a and b in that order, and the keyword c. `name(...)`
# requires a callable whose parameter names the docs do not show. A bare name is any attribute.

modules:
  gingham:
    - band(data, method, *, prepare, test, groups, seed, backend, scheduler)
    - band_scores(data, row_order, column_order)
    - bicluster(data, method, *, prepare, test, groups, gene_sets, seed, backend, scheduler)
    - compare(data, labels, methods, *, prepare, evaluate, test, groups, batches, truth, gene_sets, seed, backend, scheduler)
    - select(data, labels, method, *, prepare, evaluate, test, groups, batches, gene_sets, seed, backend, scheduler)
    - prepare(data, steps, *, labels)
    - read(path, *, ignore, transpose, reader)
    - run(spec, *, out, scheduler)
    - load(folder)
    - null_matrices(data, null_model, replicates, *, seed, backend)
    - null_test(data, statistic, null_model, replicates, *, alternative, seed, backend)
    - s1(first, second)
    - s2(first, second)
    - methods(kind)
    - installed_plugins()
    - register(cls)
    - unregister(cls)
    - hookimpl(...)
    - Bicluster(rows, columns)
    - Matrix(values, row_names, column_names, *, row_annotations, column_annotations, samples, quantity, notes)
    - BandResult
    - BiclusterComparisonResult
    - BiclusterResult
    - ComparisonResult
    - GinghamError
    - PanelResult
    - Run
    - datasets
    - interfaces
    - sklearn
    - testing
  gingham.backends: [Array, Backend, Patterns]
  gingham.backends.jit: [helper(...), kernel(...)]
  gingham.bands: [by_component(...), fit_band(...)]
  gingham.biclusters:
    - BlockScorer
    - CHANCE_SCORE
    - Membership
    - findings(method, matrix, context)
    - fit_background(...)
    - log_choices(...)
    - merge_overlapping(...)
    # The docs call the first parameter `blocks`, but it was released as `candidates`.
    - merged(candidates, matrix, context)
    - quantile(...)
    - robust_z_scores(...)
    - scorer_for(matrix, backend)
    - search_z_scores(stack, backend)
  gingham.data.text: [read_text(path)]
  gingham.datasets:
    - additive_biclusters(...)
    - checkerboard(...)
    - coherent_biclusters(...)
    - constant_biclusters(...)
    - plaid_biclusters(...)
    - planted_band(...)
    - planted_biclusters(...)
    - planted_markers(...)
    - planted_spectra(...)
  gingham.interfaces:
    - Assessment(p_values, description, corrected, *, null_scores)
    - BackendChoice
    - Bander
    - Biclusterer
    - Classifier
    - Context
    - ExtractionStep
    - FeatureStep
    - Finding
    - Generator
    - NullModel
    - Preparation
    - Reader
    - SampleStep
    - Search
    - Selector
    - SignificanceTest
    - Tasks
  gingham.registry: [ByName]
  gingham.selection:
    [Derivation, Folds, Panel, Ranked, Ranking, Resampling, ranking_of(...), reduced(...)]
  gingham.sklearn:
    - GinghamBiclustering(method, *, prepare, test, random_state, backend)
    - GinghamSelector(method, size, *, prepare, evaluate, random_state, backend)
  gingham.testing:
    - ContractError
    - check_plugin(plugin, *, data, labels)

classes:
  gingham.Matrix:
    - of(data, layer)
    - set_aside(...)
    - take(...)
  gingham.backends.Backend: [binary, to_device(...), to_host(...)]
  gingham.backends.Patterns: [rows, columns]
  gingham.interfaces.Assessment:
    [p_values, description, corrected, z_scores, null_scores, smallest_p, statistic, verdicts, limits]
  gingham.interfaces.BackendChoice:
    - open(cells, searches)
  gingham.interfaces.Bander:
    - order(matrix, context)
    - order_stack(patterns, context)
    - scores(patterns, orders, context)
    - settled(matrix)
    - fixed
    - keeps_direction
    - shuffle
  gingham.interfaces.Biclusterer:
    - find(matrix, context)
    - best_scores(stack, like, context)
    - settled(matrix)
    - chance_score
  gingham.interfaces.Classifier:
    - fit(panel)
    - scores(fitted, values, xp)
    - two_classes_only
  gingham.interfaces.Context:
    - progress(description, total)
    - rng()
    - spread(tasks)
    - backend
    - details
    - notes
    - xp
  gingham.interfaces.ExtractionStep: [fit(...), names(...), survey(...), transform(...)]
  gingham.interfaces.FeatureStep: [adjust(folds)]
  gingham.interfaces.Finding: [score]
  gingham.interfaces.Generator: [generate()]
  gingham.interfaces.NullModel:
    - sampler(matrix, context)
    - pattern_sampler(matrix, context)
    - sparse_sampler(...)
    - keeps()
    - keeps_totals
  gingham.interfaces.Preparation:
    - apply(matrix, notes)
    - called_for(matrix, search_kind)
  gingham.interfaces.Reader:
    - read(path, set_aside)
    - recognizes(path, start)
    - suffixes
  gingham.interfaces.SampleStep:
    - fit(training)
    - transform(values, learned)
  gingham.interfaces.Search:
    - null_scores(replicates, context, *, null_model, until)
  gingham.interfaces.Selector:
    - rank(samples, labels, context)
    - rank_folds(folds, depth, context)
    - reduce(folds, depth, context)
    - classifier()
    - describe(...)
    - settled(matrix)
    - decides_size
    - largest_default_size
    - makes_features
    - two_classes_only
  gingham.interfaces.SignificanceTest:
    - assess(search, findings, context)
    - settled(search)
    - searches
  gingham.interfaces.Tasks: [description, prepare, count, bytes_each, identity, gradual, concurrent]
  gingham.selection.Derivation: [method, learned, inputs, before, offered, input_names]
  gingham.selection.Folds: [moments, standardized(features)]
  gingham.selection.Panel: [backend, values, members, seed, source]
  gingham.selection.Ranked: [which, folds, ranking, stages, classifier]
  gingham.selection.Ranking:
    - by_score(folds, scores, depth)
    - features
    - lengths
    - scores
    - subsets

# Class attributes of every interface under `hooks`.
method_attributes:
  [name, summary, citation, accepts_sparse, accepts_missing, runs_on_gpu, thread_safe]

hooks:
  gingham_backends: BackendChoice
  gingham_banders: Bander
  gingham_biclusterers: Biclusterer
  gingham_classifiers: Classifier
  gingham_generators: Generator
  gingham_null_models: NullModel
  gingham_preparations: Preparation
  gingham_readers: Reader
  gingham_selectors: Selector
  gingham_tests: SignificanceTest

contract_clauses:
  - declaration
  - round trip
  - input unchanged
  - valid output
  - determinism
  - declared needs
  - batch
  - backends
  - no leak

# Attributes of returned objects, which the tests check on instances.
instances:
  Matrix:
    [values, shape, row_names, column_names, row_annotations, column_annotations, notes, samples, quantity]
  Dataset: [matrix, truth]
  BandTruth: [row_ranks, column_ranks]
  MarkerTruth: [labels, markers]
  SpectraTruth: [labels, markers]
  MethodInfo: [name, kind, summary, origin]
  PluginInfo: [name, version, module, methods]
  BandScores: [row_scores, column_scores, flips_are_exact]
  NullTestResult: [statistic, p_value, z_score, null_values, plot()]
  GinghamSelector:
    - fit(X, y, groups)
    - transform(X)
    - inverse_transform(X)
    - get_feature_names_out()
    - get_params()
    - get_support()
    - set_output(...)
    - set_params(...)
    - details_
    - feature_scores_
    - features_
    - notes_
  GinghamBiclustering:
    - fit(X)
    - get_indices(i)
    - get_shape(i)
    - get_submatrix(i, data)
    - biclusters_
    - columns_
    - p_values_
    - result_
    - rows_
    - scores_
  Run: [plot(), save(folder), to_frame()]
  Bicluster:
    [rows, columns, row_names, column_names, score, p_value, z_score, row_weights, column_weights, details]
  BiclusterResult:
    - enrichment_frame()
    - plot(...)
    - save(folder)
    - summary()
    - to_frame(*, candidates)
    - to_gmt(path)
    - candidates
    - details
    - enrichment
    - notes
    - provenance
    - test
  BandResult:
    - plot()
    - save(folder)
    - summary()
    - to_frame()
    - column_names
    - column_order
    - column_scores
    - details
    - notes
    - p_value
    - passed
    - provenance
    - row_names
    - row_order
    - row_scores
    - score
    - scores
    - test
    - z_score
  PanelResult:
    - margins(data)
    - plot()
    - predict(data)
    - save(folder)
    - summary()
    - to_frame(table)
    - baseline
    - batch_baseline
    - classes
    - confusion
    - correlates
    - derived
    - derived_by
    - details
    - enrichment
    - feature_names
    - feature_scores
    - features
    - fold_panels
    - frequencies
    - higher_in
    - intervals
    - jaccard
    - kuncheva
    - loadings
    - notes
    - p_value
    - passed
    - performance
    - provenance
    - size_curve
    - stability
    - statistics
    - test
    - z_score
  ComparisonResult:
    [plot(), save(folder), summary(), to_frame(table), best, differences, notes, p_values, panels, seconds]
  BiclusterComparisonResult:
    [plot(), rows(), save(folder), summary(), to_frame(), matches, measures, notes, results, truth]
  # The keys of result.json are also the attributes of these records.
  Provenance: [versions, plugins, backend, device, workers, seed, citations, finished, seconds, inputs]
  TestRecord: [alpha, description, null_scores, smallest_p, corrected, verdicts]
  Enrichment: [hits, share_enriched]
  BiclustererMeasures: [recovery, relevance]
  Derived: [names]

commands:
  bicluster: &analysis_options
    - --backend
    - --batches
    - --gene-sets
    - --groups
    - --ignore
    - --labels
    - --memory
    - --method
    - --no-report
    - --out
    - --prepare
    - --replicates
    - --scheduler
    - --seed
    - --set
    - --test
    - --threads
    - --transpose
    - --truth
  band: *analysis_options
  select: *analysis_options
  compare: *analysis_options
  run: [--memory, --out, --scheduler, --threads]
  check: [--memory, --scheduler, --threads]
  methods: [--pages, --plugin]
  new-plugin: [--kind, --out]
  plugins: []
  schema: []

# By the path of keys from the top of a spec. `*` stands for the name of an analysis.
spec_keys:
  "": [version, input, seed, backend, scheduler, output, report, analyses]
  input: [path, generator, reader, ignore, transpose, groups, labels, batches]
  analyses.*: [bicluster, band, select, compare, truth, evaluate, prepare, test, gene_sets, input]
  analyses.*.evaluate: [classifier, sizes, rule, scheme, outer, inner, repeats, held_out, positive]
  analyses.*.gene_sets: [path, correction, alpha, min_size, max_size]

plugin_discovery:
  entry_point_group: gingham
  api_version_attribute: GINGHAM_API
  disable_variable: GINGHAM_DISABLE
