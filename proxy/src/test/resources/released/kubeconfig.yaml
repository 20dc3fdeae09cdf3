# The names of stateDir's files come from this URL. usher connects to upstream.servers instead.
apiVersion: v1
kind: Config
clusters: [{name: released, cluster: {server: "https://127.0.0.1:1", certificate-authority: authorities.crt}}]
users: [{name: released, user: {tokenFile: token}}]
contexts: [{name: released, context: {cluster: released, user: released}}]
