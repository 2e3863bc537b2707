# The reconciler compares each spec with the live one, so it spells out all that the API server would fill in.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: millrace-people}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [millrace.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [approvals, pins, gates, clustergates]
      scope: "*"
  variables:
  - {name: made, expression: "request.operation == 'CREATE'"}
  - {name: approval, expression: "request.resource.resource == 'approvals'"}
  validations:
  - expression: >-
      variables.made || request.resource.resource.endsWith('gates') ||
      (object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels)
    message: the spec and the labels of an Approval or a Pin cannot be changed
  - expression: "!variables.made || !variables.approval || object.spec.approver == request.userInfo.username"
    message: spec.approver must be the name that you are authenticated as
  - expression: >-
      !variables.made || !variables.approval || !has(object.spec.groups) ||
      object.spec.groups.all(group, group in request.userInfo.groups)
    message: spec.groups may name only groups that you are in
  - expression: >-
      !variables.made || !variables.approval || !has(object.spec.override) || !object.spec.override ||
      authorizer.group('millrace.io').resource('approvals').check('override').allowed()
    message: an override needs the verb override on approvals.millrace.io in the whole cluster
    reason: Forbidden
  - expression: >-
      variables.approval || !has(object.spec.author) || object.spec.author == request.userInfo.username ||
      (!variables.made && object.spec == oldObject.spec)
    message: spec.author must be the name that you are authenticated as
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: millrace-people}
spec:
  policyName: millrace-people
  validationActions: [Deny]
