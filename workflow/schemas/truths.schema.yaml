$schema: "https://json-schema.org/draft/2020-12/schema"
description: config/ppl-truths.yaml
type: object
additionalProperties: false
required: [truths, priors, artefacts]
properties:
  truths:
    type: object
    additionalProperties:
      type: array
      minItems: 2
      maxItems: 2
      items:
        type: object
        additionalProperties: false
        minProperties: 3
        dependentRequired:
          mean: [covariance, leave_intercepts, leave_slope]
          shares: [first, later]
        anyOf: [required: [mean], required: [shares]]
        properties:
          mean: &numbers {type: array, items: &number {type: number}}
          covariance: {type: array, items: *numbers}
          leave_intercepts: *numbers
          leave_slope: *number
          shares: {type: array, items: &positive {type: number, exclusiveMinimum: 0}}
          first:
            type: array
            items:
              type: object
              additionalProperties: false
              required: [mean, sd]
              properties: {mean: *number, sd: *positive}
          later:
            type: array
            items:
              type: object
              additionalProperties: false
              required: [intercept, slopes, sd]
              properties: {intercept: *number, slopes: *numbers, sd: *positive}
  priors:
    type: object
    required: [simulation, growth_hormone]
    additionalProperties:
      type: object
      propertyNames:
        enum: &priors
          - pattern_weight
          - pattern_mean_sd
          - coefficient_sd
          - greatest_sd
          - wishart_scale
          - hazard_sd
          - unseen_variance
      required: *priors
      additionalProperties: *positive
  artefacts:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, cells, digits]
      properties:
        name: {type: string}
        cells:
          type: object
          propertyNames: {enum: [truth, "n", model]}
          additionalProperties: {type: array, items: {type: string}}
        digits: {type: integer, minimum: 1}
        modes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [follows, share]
            properties:
              follows: {type: array, items: {type: integer, minimum: 1, maximum: 2}}
              share: *positive
