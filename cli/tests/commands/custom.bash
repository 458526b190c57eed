# A whole Lambda function for a custom resource. It appends each request's type to the file that it is given.
set -eu
log=$1

# send ADDRESS METHOD TARGET BODY: prints the response.
send() {
    exec 3<>"/dev/tcp/${1/://}"
    printf '%s %s HTTP/1.0\r\nContent-Length: %s\r\n\r\n%s' "$2" "$3" "${#4}" "$4" >&3
    cat <&3
}

# Prints the string under a key of the request, or nothing.
field() {
    if [[ $request =~ \"$1\":\"([^\"]*)\" ]]; then echo "${BASH_REMATCH[1]}"; fi
}

while request=$(send "$AWS_LAMBDA_RUNTIME_API" GET /2018-06-01/runtime/invocation/next ''); do
    [[ $request =~ lambda-runtime-aws-request-id:\ ([[:alnum:]-]+) ]]
    invocation=${BASH_REMATCH[1]}
    field RequestType >>"$log"
    if [[ $(field RequestType) == Create && $(field Mood) == sleepy ]]; then
        echo 'dozing off'
        sleep 100
    fi

    id=$(field PhysicalResourceId)
    answer='{"Status":"SUCCESS","PhysicalResourceId":"'${id:-seed}'","Data":{"Rows":"3"}'
    for key in StackId RequestId LogicalResourceId; do
        answer+=",\"$key\":\"$(field $key)\""
    done
    [[ $(field ResponseURL) =~ http://([^/]+)(.*) ]]
    send "${BASH_REMATCH[1]}" PUT "${BASH_REMATCH[2]}" "$answer}" >/dev/null
    send "$AWS_LAMBDA_RUNTIME_API" POST "/2018-06-01/runtime/invocation/$invocation/response" null >/dev/null
done
