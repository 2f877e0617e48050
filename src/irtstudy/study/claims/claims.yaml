# The findings of König, Spoden and Frey (2020), in our words, each with the criterion that
# decides it. The criteria were fixed before the study was run. docs/claims.md explains the keys.

groups:
  heavy_tailed: &heavy_tailed [noncentered_cauchy, noncentered_exponential]
  optimized: &optimized [noncentered_cauchy, noncentered_exponential, noncentered_invgamma]
  hierarchical: &hierarchical
    [noncentered_cauchy, noncentered_exponential, noncentered_invgamma, inverse_wishart]
  least_squares: &least_squares [ulsmv, wlsmv]
  heavy_tailed_forms: &heavy_tailed_forms
    - [noncentered_cauchy, centered_cauchy]
    - [noncentered_exponential, centered_exponential]
  all_forms: &all_forms
    - [noncentered_cauchy, centered_cauchy]
    - [noncentered_exponential, centered_exponential]
    - [noncentered_invgamma, centered_invgamma]
  hyperprior_pairs: &hyperprior_pairs
    - [noncentered_cauchy, noncentered_exponential]
    - [noncentered_cauchy, noncentered_invgamma]
    - [noncentered_exponential, noncentered_invgamma]
  # The paper has no least-squares results in these (n_persons, n_items).
  nothing_admissible: &nothing_admissible [[50, 50], [75, 50]]
  from_150_up: &from_150_up [{n_persons: 150}, {n_persons: 200}, {n_persons: 500}]

claims:
  - id: noncentered_converge
    topic: Convergence and admissibility
    claim: The non-centered and inverse Wishart models always converge.
    criterion: For each of the four models, more than 99% of fits converge.
    combine: pooled
    checks:
      - {measure: converged, methods: *hierarchical, above: 0.99}

  - id: centered_mostly_converge
    topic: Convergence and admissibility
    claim: Fewer than one in ten centered fits fail to converge.
    criterion: For each of the three centered models, more than 90% of fits converge.
    combine: pooled
    checks:
      - measure: converged
        methods: [centered_cauchy, centered_exponential, centered_invgamma]
        above: 0.9

  - id: least_squares_often_inadmissible
    topic: Convergence and admissibility
    claim: ULSMV and WLSMV are often inadmissible, whatever the sample size.
    criterion: >-
      Under 90% of each estimator's fits are admissible, since the paper calls a loss under 10%
      small. The two cells of the next claim are left out.
    combine: most
    checks:
      - {measure: admissible, methods: *least_squares, without: *nothing_admissible, below: 0.9}

  - id: least_squares_never_admissible
    topic: Convergence and admissibility
    claim: With 50 items and 50 or 75 persons, ULSMV and WLSMV are never admissible.
    criterion: Under 5% of each estimator's fits are admissible.
    combine: every
    checks:
      - measure: admissible
        methods: *least_squares
        n_persons: [50, 75]
        n_items: [50]
        below: 0.05

  - id: centered_diverge
    topic: Sampling efficiency (Figure 2)
    claim: Centered models with a Cauchy or exponential hyperprior diverge often in small samples.
    criterion: >-
      With 25 items and N < 500, a fit averages more than 4 divergences (1 in 1,000 kept draws).
      With 50 items, N = 50 and 75 average more than 4 above each of N = 150, 200 and 500.
    combine: every
    checks:
      - measure: divergences
        methods: [centered_cauchy, centered_exponential]
        n_persons: [50, 75, 100, 150, 200]
        n_items: [25]
        above: 4
      - measure: divergences
        methods: [centered_cauchy, centered_exponential]
        n_persons: [50, 75]
        n_items: [50]
        minus: *from_150_up
        above: 4

  - id: otherwise_few_divergences
    topic: Sampling efficiency (Figure 2)
    claim: Non-centering, or an inverse gamma hyperprior, leaves almost no divergences.
    criterion: >-
      A fit averages under 4 divergences (1 in 1,000 kept draws), for the three non-centered
      models and, with 25 items, for the centered inverse gamma model.
    combine: every
    checks:
      - {measure: divergences, methods: *optimized, below: 4}
      - {measure: divergences, methods: [centered_invgamma], n_items: [25], below: 4}

  - id: ess_tau_alpha_rises
    topic: Sampling efficiency (Figure 2)
    claim: Non-centering raises the ESS of τα, most under the Cauchy and exponential hyperpriors.
    criterion: >-
      The ratio of mean ESS, non-centered to centered, is above 1 for each hyperprior, and is
      larger for the Cauchy and the exponential than for the inverse gamma.
    combine: most
    checks:
      - {measure: ess, parameters: [tau_alpha], pairs: *all_forms, compare: ratio, above: 1}
      - measure: ess
        parameters: [tau_alpha]
        pairs: *heavy_tailed_forms
        compare: ratio
        minus: [{method: noncentered_invgamma, versus: centered_invgamma}]
        above: 0

  - id: ess_tau_alpha_triples
    topic: Sampling efficiency (Figure 2)
    claim: At some sample sizes, non-centering triples the ESS of τα.
    criterion: >-
      The ratio of mean ESS, non-centered to centered, is above 2.5 (so it rounds to 3 or more)
      for both the Cauchy and the exponential hyperprior.
    combine: some
    checks:
      - measure: ess
        parameters: [tau_alpha]
        pairs: *heavy_tailed_forms
        compare: ratio
        above: 2.5

  - id: ess_tau_beta_rises_less
    topic: Sampling efficiency (Figure 2)
    claim: Non-centering also raises the ESS of τβ, though by less.
    criterion: >-
      For the Cauchy and the exponential hyperprior, the ratio of mean ESS of τβ, non-centered to
      centered, is above 1 and below the same ratio for τα.
    combine: most
    checks:
      - {measure: ess, parameters: [tau_beta], pairs: *heavy_tailed_forms, compare: ratio, above: 1}
      - measure: ess
        parameters: [tau_beta]
        pairs: *heavy_tailed_forms
        compare: ratio
        minus: [{parameter: tau_alpha}]
        below: 0

  - id: invgamma_overestimates_tau_alpha
    topic: Variance components (Figure 3)
    claim: The inverse gamma hyperprior overestimates τα.
    criterion: Its bias is above 0. The paper excepts N = 500 with 50 items, and so do we.
    combine: every
    checks:
      - measure: bias
        parameters: [tau_alpha]
        methods: [noncentered_invgamma]
        without: [[500, 50]]
        above: 0

  - id: heavy_tails_less_biased
    topic: Variance components (Figure 3)
    claim: In small samples, the Cauchy and exponential hyperpriors bias τα less than the inverse gamma.
    criterion: At N = 50, 75 and 100, each has a smaller absolute bias than the inverse gamma.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [tau_alpha]
        methods: *heavy_tailed
        versus: [noncentered_invgamma]
        n_persons: [50, 75, 100]
        below: 0

  - id: optimized_beats_inverse_wishart
    topic: Variance components (Figure 3)
    claim: The optimized model always estimates τα better than the inverse Wishart model.
    criterion: Under each of the three hyperpriors, both the absolute bias and the RMSE are smaller.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [tau_alpha]
        methods: *optimized
        versus: [inverse_wishart]
        below: 0
      - measure: rmse
        parameters: [tau_alpha]
        methods: *optimized
        versus: [inverse_wishart]
        below: 0

  - id: invgamma_tau_alpha_rmse_short_test
    topic: Variance components (Figure 3)
    claim: With 25 items and N < 150, the inverse gamma has the largest RMSE of τα of the three hyperpriors.
    criterion: The Cauchy and the exponential each have a smaller RMSE than the inverse gamma.
    combine: every
    checks:
      - measure: rmse
        parameters: [tau_alpha]
        methods: *heavy_tailed
        versus: [noncentered_invgamma]
        n_persons: [50, 75, 100]
        n_items: [25]
        below: 0

  - id: same_tau_alpha_rmse_long_test
    topic: Variance components (Figure 3)
    claim: With 50 items, the hyperprior hardly matters to the RMSE of τα.
    criterion: Any two hyperpriors differ in RMSE by less than 0.025, a tenth of the true τα.
    combine: every
    checks:
      - measure: rmse
        parameters: [tau_alpha]
        pairs: *hyperprior_pairs
        n_items: [50]
        above: -0.025
        below: 0.025

  - id: same_tau_beta_bias
    topic: Variance components (Figure 3)
    claim: The hyperprior hardly matters to the bias of τβ.
    criterion: Any two hyperpriors differ in absolute bias by less than 0.05, or 5% of the true τβ.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [tau_beta]
        pairs: *hyperprior_pairs
        above: -0.05
        below: 0.05

  - id: invgamma_tau_beta_rmse_short_test
    topic: Variance components (Figure 3)
    claim: With 25 items, the inverse gamma has the smallest RMSE of τβ of the three hyperpriors.
    criterion: The Cauchy and the exponential each have a larger RMSE than the inverse gamma.
    combine: most
    checks:
      - measure: rmse
        parameters: [tau_beta]
        methods: *heavy_tailed
        versus: [noncentered_invgamma]
        n_items: [25]
        above: 0

  - id: tau_beta_rmse_long_test
    topic: Variance components (Figure 3)
    claim: With 50 items, the hyperpriors differ most in the RMSE of τβ when N < 100.
    criterion: >-
      The gap in RMSE between the inverse gamma and each other hyperprior is wider at N = 50 and
      75 than at each of N = 150, 200 and 500.
    combine: every
    checks:
      - measure: rmse
        parameters: [tau_beta]
        methods: *heavy_tailed
        versus: [noncentered_invgamma]
        compare: gap
        n_persons: [50, 75]
        n_items: [50]
        minus: *from_150_up
        above: 0

  - id: nonhierarchical_underestimates_alpha
    topic: Item parameters (Figure 4)
    claim: The non-hierarchical model underestimates discriminations.
    criterion: Its bias is below 0. The paper excepts N = 50 with 25 items, and so do we.
    combine: every
    checks:
      - measure: bias
        parameters: [alpha]
        methods: [nonhierarchical]
        without: [[50, 25]]
        below: 0

  - id: inverse_wishart_alpha_bias_differs
    topic: Item parameters (Figure 4)
    claim: In the smallest samples, the optimized and inverse Wishart models bias discriminations differently.
    criterion: >-
      At N = 50 and 75, the bias under each hyperprior is more than 0.01 from the inverse Wishart
      model's, in either direction.
    combine: most
    checks:
      - measure: bias
        parameters: [alpha]
        methods: *optimized
        versus: [inverse_wishart]
        compare: gap
        n_persons: [50, 75]
        above: 0.01

  - id: hierarchical_alpha_less_biased
    topic: Item parameters (Figure 4)
    claim: Below N = 500, hierarchical models bias discriminations less than ULSMV and WLSMV.
    criterion: >-
      Each of the four hierarchical models has a smaller absolute bias than each estimator, in
      the cells where the paper had admissible fits.
    combine: most
    checks:
      - measure: absolute_bias
        parameters: [alpha]
        methods: *hierarchical
        versus: *least_squares
        n_persons: [50, 75, 100, 150, 200]
        without: *nothing_admissible
        below: 0

  - id: same_beta_bias
    topic: Item parameters (Figure 4)
    claim: Hierarchical and non-hierarchical models bias difficulties alike.
    criterion: >-
      Each of the four hierarchical models is within 0.05 (5% of the SD of difficulties) of the
      non-hierarchical model in absolute bias.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [beta]
        methods: *hierarchical
        versus: [nonhierarchical]
        above: -0.05
        below: 0.05

  - id: item_bias_holds_to_100
    topic: Item parameters (Figure 4)
    claim: Down to N = 100, the optimized model's item parameters are hardly more biased than at N = 500.
    criterion: >-
      At N = 100, 150 and 200, under each hyperprior, the absolute bias of α and of β is less than
      0.05 above its value at N = 500.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [alpha, beta]
        methods: *optimized
        n_persons: [100, 150, 200]
        minus: [{n_persons: 500}]
        below: 0.05

  - id: same_item_rmse
    topic: Item parameters (Figure 4)
    claim: The hyperprior hardly matters to the RMSE of item parameters.
    criterion: For α and for β, the RMSEs under any two hyperpriors are within 10% of each other.
    combine: every
    checks:
      - measure: rmse
        parameters: [alpha, beta]
        pairs: *hyperprior_pairs
        compare: ratio
        above: 0.909
        below: 1.1

  - id: hierarchical_item_rmse_smaller
    topic: Item parameters (Figure 4)
    claim: Hierarchical models always have a smaller RMSE of item parameters than the other methods.
    criterion: >-
      For α and for β, each of the four hierarchical models has a smaller RMSE than the
      non-hierarchical model and, where the paper had admissible fits, than ULSMV and WLSMV.
    combine: every
    checks:
      - measure: rmse
        parameters: [alpha, beta]
        methods: *hierarchical
        versus: [nonhierarchical]
        below: 0
      - measure: rmse
        parameters: [alpha, beta]
        methods: *hierarchical
        versus: *least_squares
        without: *nothing_admissible
        below: 0

  # A claim on `theta` is judged twice: on two-stage scores, and on posterior means (theta_joint).
  - id: trait_bias_small
    topic: Trait scores (Figure 5)
    claim: Trait scores are hardly more biased at N = 100 than at 500, and as biased under one method as another.
    criterion: >-
      At N = 100, 150 and 200, the optimized model's absolute bias is less than 0.05 (5% of the
      trait's SD) above its value at N = 500. Each Bayesian model is within 0.05 of ULSMV and
      WLSMV, where the paper had admissible fits.
    combine: every
    checks:
      - measure: absolute_bias
        parameters: [theta]
        methods: *optimized
        n_persons: [100, 150, 200]
        minus: [{n_persons: 500}]
        below: 0.05
      - measure: absolute_bias
        parameters: [theta]
        methods:
          - noncentered_cauchy
          - noncentered_exponential
          - noncentered_invgamma
          - inverse_wishart
          - nonhierarchical
        versus: *least_squares
        without: *nothing_admissible
        above: -0.05
        below: 0.05

  - id: trait_rmse_below_nonhierarchical
    topic: Trait scores (Figure 5)
    claim: With 25 items and N < 100, the optimized model scores persons better than the non-hierarchical one.
    criterion: Under each hyperprior, the RMSE is smaller than the non-hierarchical model's.
    combine: every
    checks:
      - measure: rmse
        parameters: [theta]
        methods: *optimized
        versus: [nonhierarchical]
        n_persons: [50, 75]
        n_items: [25]
        below: 0

  - id: trait_rmse_below_least_squares
    topic: Trait scores (Figure 5)
    claim: With 50 items and N > 150, the optimized model scores persons better than ULSMV and WLSMV.
    criterion: Under each hyperprior, the RMSE is smaller than each estimator's.
    combine: every
    checks:
      - measure: rmse
        parameters: [theta]
        methods: *optimized
        versus: *least_squares
        n_persons: [200, 500]
        n_items: [50]
        below: 0
