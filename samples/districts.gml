<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented place. -->
<s:FeatureCollection gml:id="districts" xmlns:s="urn:example:samples" xmlns:gml="http://www.opengis.net/gml/3.2"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:example:samples districts.xsd">
  <gml:boundedBy>
    <gml:Envelope srsName="urn:ogc:def:crs:EPSG::25832">
      <gml:lowerCorner>500000 5700000</gml:lowerCorner>
      <gml:upperCorner>512000 5709000</gml:upperCorner>
    </gml:Envelope>
  </gml:boundedBy>
  <s:featureMember>
    <s:district gml:id="district.1">
      <s:geometry>
        <gml:MultiSurface gml:id="district.1.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.1.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>503641 5703109 500000 5702956 500000 5700000 503540 5700000 504189 5702563 503641 5703109</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Alder Vale</s:name>
      <s:code>00701</s:code>
      <s:people>23390</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.2">
      <s:geometry>
        <gml:MultiSurface gml:id="district.2.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.2.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>504189 5702563 503540 5700000 506756 5700000 506156 5702633 504189 5702563</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Brückenau</s:name>
      <s:code>00708</s:code>
      <s:people>4760</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.3">
      <s:geometry>
        <gml:MultiSurface gml:id="district.3.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.3.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>506732 5703081 506156 5702633 506756 5700000 509249 5700000 509548 5702752 509117 5703284 506732 5703081</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Cray Moor</s:name>
      <s:code>00715</s:code>
      <s:people>23905</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.4">
      <s:geometry>
        <gml:MultiSurface gml:id="district.4.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.4.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>509548 5702752 509249 5700000 512000 5700000 512000 5702512 509548 5702752</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Dunmere</s:name>
      <s:code>00722</s:code>
      <s:people>5935</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.5">
      <s:geometry>
        <gml:MultiSurface gml:id="district.5.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.5.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>502557 5706411 500000 5706533 500000 5702956 503641 5703109 503745 5705744 502557 5706411</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Eastwick</s:name>
      <s:code>00729</s:code>
      <s:people>19462</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.6">
      <s:geometry>
        <gml:MultiSurface gml:id="district.6.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.6.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>503745 5705744 503641 5703109 504189 5702563 506156 5702633 506732 5703081 505819 5706580 503745 5705744</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Fenholt</s:name>
      <s:code>00736</s:code>
      <s:people>23130</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.7">
      <s:geometry>
        <gml:MultiSurface gml:id="district.7.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.7.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>506062 5706894 505819 5706580 506732 5703081 509117 5703284 509477 5705195 508793 5706482 506062 5706894</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Glen Orrin</s:name>
      <s:code>00743</s:code>
      <s:people>3765</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.8">
      <s:geometry>
        <gml:MultiSurface gml:id="district.8.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.8.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>509548 5702752 512000 5702512 512000 5705757 509477 5705195 509117 5703284 509548 5702752</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Harrow &amp; Ash</s:name>
      <s:code>00750</s:code>
      <s:people>21313</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.9">
      <s:geometry>
        <gml:MultiSurface gml:id="district.9.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.9.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>502557 5706411 503504 5709000 500000 5709000 500000 5706533 502557 5706411</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Isley</s:name>
      <s:code>00757</s:code>
      <s:people>1604</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.10">
      <s:geometry>
        <gml:MultiSurface gml:id="district.10.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.10.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>502557 5706411 503745 5705744 505819 5706580 506062 5706894 505742 5709000 503504 5709000 502557 5706411</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Juniper Heath</s:name>
      <s:code>00764</s:code>
      <s:people>9669</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.11">
      <s:geometry>
        <gml:MultiSurface gml:id="district.11.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.11.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>508793 5706482 510045 5709000 505742 5709000 506062 5706894 508793 5706482</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Kestrel Down</s:name>
      <s:code>00771</s:code>
      <s:people>13144</s:people>
    </s:district>
  </s:featureMember>
  <s:featureMember>
    <s:district gml:id="district.12">
      <s:geometry>
        <gml:MultiSurface gml:id="district.12.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="district.12.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>509477 5705195 512000 5705757 512000 5709000 510045 5709000 508793 5706482 509477 5705195</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Lindow</s:name>
      <s:code>00778</s:code>
      <s:people>17955</s:people>
    </s:district>
  </s:featureMember>
</s:FeatureCollection>
