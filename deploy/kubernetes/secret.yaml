# The shape of the Secret. Voters refuse this placeholder, which is too short. Make the real one with:
#   quorlock keygen | kubectl create secret generic quorlock --from-file=secret=/dev/stdin
apiVersion: v1
kind: Secret
metadata:
  name: quorlock
stringData:
  secret: replace-me
