$schema: "https://json-schema.org/draft/2020-12/schema"
description: The pipeline's settings and their defaults. config/config.yaml says how to choose them.
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0, default: 2021}
  replications: {type: [integer, "null"], minimum: 1, maximum: 100000, default: null}
  results_dir: {type: string, pattern: "^[^{}]+$", default: results}
  generators: {enum: [tables, printed], default: tables}
  chunk_size: {type: integer, minimum: 1, default: 1000}

  ppma:
    type: object
    additionalProperties: false
    default: {}
    properties:
      designs: {type: [array, "null"], items: {type: string}, default: null}
      sample_sizes:
        type: array
        minItems: 1
        items: {type: integer, minimum: 20, maximum: 100000}
        default: [100, 400]
      lambdas: {type: array, minItems: 1, items: {type: number, minimum: 0}, default: [0, 1, .inf]}
      bootstrap_samples: {type: integer, minimum: 2, maximum: 10000, default: 200}
      posterior_draws: {type: integer, minimum: 2, maximum: 1000000, default: 1000}
      burn_in: {type: integer, minimum: 0, default: 1000}
      thin: {type: integer, minimum: 1, default: 10}
      imputations: {type: integer, minimum: 2, maximum: 1000, default: 100}
      scenarios:
        type: object
        default: {}
        propertyNames: &name {pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$", maxLength: 40}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [covariates, outcome, mechanisms, true_mean]
          properties:
            description: {type: string}
            covariates:
              type: object
              minProperties: 1
              propertyNames: {pattern: "^(?!(Y|intercept)$)[A-Za-z][A-Za-z0-9_]*$"}
              additionalProperties:
                type: object
                required: [distribution]
                properties:
                  distribution:
                    enum: [normal, gamma, binomial, uniform, lognormal, exponential, beta, poisson, standard_t]
                additionalProperties: {type: number}
            outcome:
              type: object
              additionalProperties: false
              required: [terms]
              properties:
                terms: &terms {type: object, minProperties: 1, additionalProperties: {type: number}}
                sd: {type: number, exclusiveMinimum: 0}
            true_mean: {type: number}
            proxy: {type: string}
            mechanisms:
              type: object
              minProperties: 1
              propertyNames: {pattern: "^[A-Z]$"}
              additionalProperties:
                type: object
                additionalProperties: false
                required: [terms]
                properties:
                  terms: *terms
                  link: {enum: [logit, probit]}
                  lambda: {type: number, minimum: 0}
      methods:
        type: object
        default: {}
        propertyNames: *name
        additionalProperties:
          type: object
          additionalProperties: false
          required: [file, function]
          properties:
            file: {type: string}
            function: {type: string}
            uses_lambda: {type: boolean, default: true}

  ppl:
    type: object
    additionalProperties: false
    default: {}
    properties:
      truths: {type: array, items: {enum: [SM0, MM1, MM2]}, default: [SM0, MM1, MM2]}
      models:
        type: array
        minItems: 1
        items: {enum: [SM0, MM1, MM2, SM]}
        default: [SM0, MM1, MM2]
      sample_sizes:
        type: array
        minItems: 1
        items: {type: integer, minimum: 20, maximum: 100000}
        default: [50, 100, 2000]
      draws: {type: integer, minimum: 100, maximum: 100000, multipleOf: 4, default: 2000}
      growth_hormone:
        type: object
        additionalProperties: false
        default: {}
        properties:
          records: {type: [string, "null"], default: null}
          correlation: {type: number, minimum: 0, exclusiveMaximum: 1, default: 0.85}
          other_correlations:
            type: array
            items: {type: number, minimum: 0, exclusiveMaximum: 1}
            default: [0.7, 0.8, 0.9]
          fits: {type: integer, minimum: 2, default: 5}
