$schema: "https://json-schema.org/draft/2020-12/schema"
description: The pipeline's settings. config/defaults.yaml gives their defaults and meanings.
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0, maximum: 9223372036854775807}
  replications: {type: [integer, "null"], minimum: 1, maximum: 100000}
  results_dir: {type: string, pattern: "^[^{}]+$"}
  title: {type: [string, "null"]}
  generators: {enum: [tables, printed]}
  chunk_size: {type: integer, minimum: 1}
  tables:
    type: object
    propertyNames: &name {pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$", maxLength: 40}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [rows, measures]
      properties:
        study: {enum: [ppma, ppl]}
        caption: {type: string}
        where: {type: object, additionalProperties: {format: option, minItems: 1}}
        rows: &keys {type: array, minItems: 1, items: {type: string}}
        columns: *keys
        measures: *keys
        labels: {type: object, additionalProperties: {type: string}}
        digits:
          type: [integer, object]
          minimum: 0
          maximum: 12
          additionalProperties: {type: integer, minimum: 0, maximum: 12}
        mcse: {type: boolean}

  ppma:
    type: object
    additionalProperties: false
    properties:
      designs: {type: [array, "null"], items: {type: string}}
      builtin: {type: [array, "null"], uniqueItems: true, items: {type: string}}
      sample_sizes:
        type: array
        uniqueItems: true
        minItems: 1
        items: {type: integer, minimum: 20, maximum: 100000}
      lambdas:
        type: array
        uniqueItems: true
        minItems: 1
        items:
          type: number
          minimum: 0
          not: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.01}
          description: S-PPMA divides by λ, which must be 0 or at least 0.01.
      bootstrap_samples: {type: integer, minimum: 2, maximum: 10000}
      posterior_draws: {type: integer, minimum: 2, maximum: 1000000}
      burn_in: {type: integer, minimum: 0, maximum: 10000000}
      thin: {type: integer, minimum: 1, maximum: 100000}
      imputations: {type: integer, minimum: 2, maximum: 1000}
      knots: {type: [integer, "null"], minimum: 1, maximum: 50}
      spline_prior: {type: number, minimum: 1.0e-12, maximum: 100}
      scenarios:
        type: object
        propertyNames: *name
        additionalProperties:
          type: object
          additionalProperties: false
          if: {anyOf: [required: [function], required: [file]]}
          then: {required: [file, function, true_mean]}
          else: {required: [covariates, outcome, mechanisms]}
          properties:
            file: {type: string}
            function: {type: string}
            options: &options {type: object, additionalProperties: {format: option}}
            depends: &depends {type: array, uniqueItems: true, items: {type: string, minLength: 1}}
            vary:
              type: object
              propertyNames: {pattern: "^[A-Za-z][A-Za-z0-9_]*$", maxLength: 40}
              additionalProperties:
                type: array
                minItems: 1
                items: {type: [number, string, boolean], format: option}
            lambda: {type: number, minimum: 0}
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
            true_mean: {type: [number, string], pattern: "^[A-Za-z_][A-Za-z0-9_]*$"}
            proxy: {type: string}
            knots: &knots
              type: object
              minProperties: 1
              propertyNames: {pattern: "^[0-9]+$"}
              additionalProperties: {type: integer, minimum: 1, maximum: 50}
            nonrespondent_shift: *terms
            cc_divisor: {enum: [r, "n"]}
            bootstrap_slope: {enum: [recomputed, fixed]}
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
                  link: &link {enum: [logit, probit]}
                  scale: &scale {type: number, exclusiveMinimum: 0}
                  lambda: {type: number, minimum: 0}
                  true_mean: {type: number}
                  true_method: {enum: [X, X + Y, "Y"]}
                  knots: *knots
                  printed:
                    type: object
                    additionalProperties: false
                    properties: {terms: *terms, link: *link, scale: *scale}
      methods:
        type: object
        propertyNames: *name
        additionalProperties:
          type: object
          additionalProperties: false
          required: [file, function]
          properties:
            file: {type: string}
            function: {type: string}
            options: *options
            depends: *depends
            uses_lambda: {type: boolean}
      null_value: {type: [number, "null"]}
      reference: {type: string}
      published: {type: [string, "null"]}

  ppl:
    type: object
    additionalProperties: false
    properties:
      truths: {type: [array, "null"], uniqueItems: true, items: {type: string}}
      own_truths: {type: object, propertyNames: *name} # each is a function, or as in truths.schema.yaml
      own_models:
        type: object
        propertyNames: *name
        additionalProperties: &function
          type: object
          additionalProperties: false
          required: [file, function]
          properties:
            file: {type: string}
            function: {type: string}
            options: *options
            depends: *depends
      criteria: {type: object, propertyNames: *name, additionalProperties: *function}
      summaries: {type: object, propertyNames: *name, additionalProperties: *function}
      k: {type: number, minimum: 0}
      published: {type: [string, "null"]}
      models: {type: [array, "null"], uniqueItems: true, minItems: 1, items: {type: string}}
      sample_sizes:
        type: array
        uniqueItems: true
        minItems: 1
        items: {type: integer, minimum: 20, maximum: 100000}
      draws: {type: integer, minimum: 100, maximum: 100000, multipleOf: 4}
      growth_hormone:
        type: object
        additionalProperties: false
        properties:
          records: {type: [string, "null"]}
          fits: {type: integer, minimum: 2, maximum: 10000}
