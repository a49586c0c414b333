#!/bin/sh
# Makes a folder for each of three NATS servers, and one for the machines that use them. Needs openssl.
set -eu
if [ $# -ne 4 ]; then
  echo "usage: $0 NEW-FOLDER SERVER SERVER SERVER" >&2
  echo 'A server is a name or an IPv4 address, or NAME:CLIENT-PORT:PEER-PORT. The ports default to 4222 and 6222.' >&2
  exit 2
fi
if [ "$2" = "$3" ] || [ "$2" = "$4" ] || [ "$3" = "$4" ]; then
  echo 'Servers on one machine need ports of their own, as in localhost:4222:6222 localhost:4223:6223.' >&2
  exit 2
fi
example=$(cd "$(dirname "$0")" && pwd)
umask 077
mkdir "$1"
cd "$1"
shift

parse() {
  IFS=: read -r name clients peers <<END
$1
END
  clients=$name:${clients:-4222}
  peers=$name:${peers:-6222}
}

new_key() {
  openssl ecparam -name prime256v1 -genkey -noout -out "$1"
}

new_key ca-key.pem
printf '[req]\ndistinguished_name=name\n[name]\n[ca]\nbasicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign\n' >ca.cnf
openssl req -x509 -new -sha256 -config ca.cnf -extensions ca -key ca-key.pem -subj /CN=troupe -days 3650 -out ca.pem
password=$(openssl rand -hex 24)
urls='' routes='' number=0
for server; do
  parse "$server"
  urls="$urls,tls://$clients"
  routes="$routes, \"nats://$peers\""
done

for server; do
  parse "$server"
  number=$((number + 1))
  folder=server$number
  mkdir $folder
  cp "$example/nats.conf" ca.pem $folder
  case $name in *[!0-9.]*) kind=DNS ;; *) kind=IP ;; esac
  printf 'subjectAltName=%s\nextendedKeyUsage=serverAuth,clientAuth\n' "$kind:$name" >server.cnf
  new_key $folder/key.pem
  openssl req -new -key $folder/key.pem -subj /CN=$folder |
    openssl x509 -req -sha256 -CA ca.pem -CAkey ca-key.pem -set_serial $number -days 825 -extfile server.cnf \
      -out $folder/cert.pem
  cat >$folder/site.conf <<END
SITE_NAME: $folder
SITE_CLIENTS: "$clients"
SITE_PEERS: "$peers"
SITE_ROUTES: [${routes#, }]
SITE_PASSWORD: "$password"
END
done

mkdir client
mv ca.pem client
rm ca.cnf server.cnf
cat >client/env <<END
# In this folder: . ./env
export TROUPE_NATS_URL=${urls#,}
export NATS_USER=troupe
export NATS_PASSWORD=$password
export NATS_CA="\$PWD/ca.pem"
END
echo "Copy each folder in $PWD to its machine. In a server's folder, run: nats-server -c nats.conf"
